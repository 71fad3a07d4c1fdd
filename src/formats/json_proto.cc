#include <algorithm>

#include <protozero/pbf_writer.hpp>

#include "base/fail.h"
#include "base/limits.h"
#include "formats/text_proto.h"

namespace vivace {
namespace {

// JSON may spell tensor_shape as tensorShape.
const TextField& FieldNamed(const std::vector<TextField>& fields, std::string_view key) {
  std::string name;
  for (const char c : key) {
    if (c >= 'A' && c <= 'Z') name += '_';
    name += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  auto field = std::ranges::find(fields, name, &TextField::name);
  if (field == fields.end()) field = std::ranges::find(fields, "", &TextField::name);
  if (field == fields.end()) Fail<FormatError>("there is no field {}", Quote(key));
  return *field;
}

std::string FromBase64(std::string_view text) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string bytes;
  uint32_t bits = 0;
  int count = 0;
  for (const char c : text.substr(0, text.find('='))) {
    const size_t digit = kDigits.find(c);
    if (digit == std::string_view::npos) Fail<FormatError>("{} is not base 64", Quote(text));
    bits = bits << 6 | digit;
    if ((count += 6) >= 8) bytes += static_cast<char>(bits >> (count -= 8));
  }
  return bytes;
}

std::string Encode(const Json& json, const std::vector<TextField>& fields, int depth);

void Append(const TextField& field, const Json& value, int depth, std::string& message) {
  const auto add = [&](std::string_view bytes) {
    protozero::pbf_writer(message).add_bytes(field.number, bytes.data(), bytes.size());
  };
  if (field.kind == TextField::kSkipped || value.is_null()) return;
  if (value.is_array()) {
    for (const Json& item : value.AsArray()) Append(field, item, depth + 1, message);
  } else if (field.kind == TextField::kMap) {
    for (const auto& [key, item] : value.AsObject()) {
      add(Encode(Json(Json::Object{{"key", Json(key)}, {"value", item}}), field.inner(), depth));
    }
  } else if (field.kind == TextField::kMessage) {
    add(Encode(value, field.inner(), depth + 1));
  } else if (field.kind == TextField::kString || field.kind == TextField::kBytes) {
    add(field.kind == TextField::kBytes ? FromBase64(value.AsString()) : value.AsString());
  } else if (!AppendNumber(field, value.is_string() ? value.AsString() : value.Dump(), message)) {
    Fail<FormatError>("{} cannot be {}", field.name, value.Excerpt());
  }
}

std::string Encode(const Json& json, const std::vector<TextField>& fields, int depth) {
  CheckNesting(depth, "messages");
  std::string message;
  for (const auto& [key, value] : json.AsObject())
    Append(FieldNamed(fields, key), value, depth, message);
  return message;
}

}  // namespace

std::string EncodeJsonProto(const Json& message, const std::vector<TextField>& fields) {
  return Encode(message, fields, 0);
}

}  // namespace vivace
