#include "formats/json.h"

#include <cmath>

#include "base/fail.h"

namespace vivace {
namespace {

void DumpString(std::string_view text, std::string& out) {
  out += '"';
  for (const char c : text) {
    if (static_cast<unsigned char>(c) < 0x20) {
      out += fmt::format("\\u{:04x}", static_cast<int>(c));
      continue;
    }
    if (c == '"' || c == '\\') out += '\\';
    out += c;
  }
  out += '"';
}

std::string DumpDouble(double value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
  const std::string text = fmt::format("{}", value);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

void DumpTo(const Json& json, std::string& out) {
  const char* separator = "";
  if (json.is_array()) {
    out += '[';
    for (const Json& item : json.AsArray()) {
      out += std::exchange(separator, ", ");
      DumpTo(item, out);
    }
    out += ']';
  } else if (json.is_object()) {
    out += '{';
    for (const auto& [key, value] : json.AsObject()) {
      out += std::exchange(separator, ", ");
      DumpString(key, out);
      out += ": ";
      DumpTo(value, out);
    }
    out += '}';
  } else if (json.is_string()) {
    DumpString(json.AsString(), out);
  } else if (json.is_number()) {
    out += json.is_int() ? std::to_string(json.AsInt()) : DumpDouble(json.AsDouble());
  } else {
    out += json.is_null() ? "null" : json.AsBool() ? "true" : "false";
  }
}

}  // namespace

Json::Json(std::string value)
    : kind_(kString), contents_(std::make_shared<std::string>(std::move(value))) {}
Json::Json(Array items) : kind_(kArray), contents_(std::make_shared<Array>(std::move(items))) {}
Json::Json(Object members)
    : kind_(kObject), contents_(std::make_shared<Object>(std::move(members))) {}

void Json::ThrowExpected(std::string_view what) const {
  Fail<FormatError>("expected {}, but found {}", what, Excerpt());
}

bool Json::AsBool() const {
  if (!is_bool()) ThrowExpected("true or false");
  return whole_ != 0;
}

int64_t Json::AsInt() const {
  if (is_int()) return whole_;
  if (!is_number() || std::trunc(real_) != real_ || std::abs(real_) >= 0x1p63) {
    ThrowExpected("a whole number");
  }
  return static_cast<int64_t>(real_);
}

double Json::AsDouble() const {
  if (!is_number()) ThrowExpected("a number");
  return is_int() ? static_cast<double>(AsInt()) : real_;
}

const std::string& Json::AsString() const {
  if (!is_string()) ThrowExpected("a string");
  return *static_cast<const std::string*>(contents_.get());
}

const Json::Array& Json::AsArray() const {
  if (!is_array()) ThrowExpected("a list");
  return *static_cast<const Array*>(contents_.get());
}

const Json::Object& Json::AsObject() const {
  if (!is_object()) ThrowExpected("an object");
  return *static_cast<const Object*>(contents_.get());
}

const Json* Json::Find(std::string_view key) const {
  if (!is_object()) return nullptr;
  const Object& members = AsObject();
  for (auto member = members.rbegin(); member != members.rend(); ++member) {
    if (member->first == key) return &member->second;
  }
  return nullptr;
}

const Json& Json::operator[](std::string_view key) const {
  static const Json kMissing;
  const Json* member = Find(key);
  return member != nullptr ? *member : kMissing;
}

const Json& Json::At(std::string_view key) const {
  const Json* member = Find(key);
  if (member == nullptr) ThrowExpected("an object with " + Quote(key));
  return *member;
}

const Json& Json::At(size_t index) const {
  if (index >= AsArray().size()) ThrowExpected(fmt::format("a list with an item {}", index));
  return AsArray()[index];
}

std::string Json::Dump() const {
  std::string text;
  DumpTo(*this, text);
  return text;
}

std::string Json::Excerpt() const {
  size_t length = 80;
  const std::string text = Dump();
  if (text.size() <= length) return text;
  while (length > 0 && (text[length] & 0xc0) == 0x80) --length;  // Not within a character.
  return text.substr(0, length) + "...";
}

}  // namespace vivace
