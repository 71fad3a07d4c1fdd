#include <algorithm>
#include <charconv>

#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include "base/fail.h"
#include "base/limits.h"
#include "formats/json.h"

namespace vivace {
namespace {

// Builds values from RapidJSON's events. The items of unfinished containers wait on stacks.
class TreeBuilder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, TreeBuilder> {
 public:
  bool Null() { return Push(Json()); }
  bool Bool(bool value) { return Push(Json(value)); }
  bool String(const char* text, size_t size, bool /*copy*/) {
    return Push(Json(std::string(text, size)));
  }
  bool Key(const char* text, size_t size, bool /*copy*/) {
    keys_.emplace_back(text, size);
    return true;
  }

  // RapidJSON 1.1's own exact conversion reads outside its tables for extreme exponents.
  bool RawNumber(const char* text, size_t size, bool /*copy*/) {
    int64_t whole = 0;
    const auto [end, error] = std::from_chars(text, text + size, whole);
    if (error == std::errc() && end == text + size) return Push(Json(whole));
    double number = 0;
    if (std::from_chars(text, text + size, number).ec == std::errc()) return Push(Json(number));
    problem_ = "A number is out of range.";
    return false;
  }

  bool StartArray() { return Descend(); }
  bool EndArray(size_t count) {
    Json::Array items(std::make_move_iterator(values_.end() - static_cast<ptrdiff_t>(count)),
                      std::make_move_iterator(values_.end()));
    return Ascend(count, Json(std::move(items)));
  }

  bool StartObject() { return Descend(); }
  bool EndObject(size_t count) {
    Json::Object members;
    members.reserve(count);
    for (size_t back = count; back > 0; --back) {
      members.emplace_back(std::move(keys_[keys_.size() - back]),
                           std::move(values_[values_.size() - back]));
    }
    keys_.resize(keys_.size() - count);
    return Ascend(count, Json(std::move(members)));
  }

  const char* problem() const { return problem_; }
  const Json& result() const { return values_.back(); }

 private:
  bool Push(Json&& value) {
    values_.push_back(std::move(value));
    return true;
  }
  bool Descend() {
    CheckNesting(++depth_, "JSON values");
    return true;
  }
  bool Ascend(size_t count, Json&& container) {
    --depth_;
    values_.resize(values_.size() - count);
    return Push(std::move(container));
  }

  std::vector<Json> values_;
  std::vector<std::string> keys_;
  int depth_ = 0;
  const char* problem_ = nullptr;
};

[[noreturn]] void ThrowAt(std::string_view text, int64_t first_line, size_t offset,
                          std::string_view problem) {
  const std::string_view before = text.substr(0, offset);
  const std::string_view rest = text.substr(before.size(), 20);
  Fail<FormatError>("invalid JSON at line {}, column {}: {} Found {}.",
                    std::count(before.begin(), before.end(), '\n') + first_line,
                    before.size() - before.rfind('\n'), problem,
                    rest.empty() ? "the end" : Quote(rest.substr(0, rest.find('\n'))));
}

}  // namespace

Json Json::Parse(std::string_view text, int64_t first_line) {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());

  constexpr unsigned kFlags = rapidjson::kParseIterativeFlag | rapidjson::kParseNanAndInfFlag |
                              rapidjson::kParseNumbersAsStringsFlag |
                              rapidjson::kParseValidateEncodingFlag;
  rapidjson::MemoryStream stream(text.data(), text.size());
  TreeBuilder builder;
  const rapidjson::ParseResult result = rapidjson::Reader().Parse<kFlags>(stream, builder);
  if (result.IsError()) {
    ThrowAt(text, first_line, result.Offset(),
            builder.problem() ? builder.problem() : rapidjson::GetParseError_En(result.Code()));
  }
  if (stream.Tell() != text.size())
    ThrowAt(text, first_line, stream.Tell(), "A zero byte follows the value.");
  return builder.result();
}

}  // namespace vivace
