#include "server/rest/json_cursor.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "formats/json.h"
#include "server/rest/base64.h"

namespace vivace::server {
namespace {

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

bool IsInWord(char c) {
  return IsDigit(c) || c == '.' || c == '-' || c == '+' || (c >= 'a' && c <= 'z') ||
         (c >= 'A' && c <= 'Z');
}

}  // namespace

std::string_view JsonCursor::ReadQuoted() {
  Expect('"');
  const size_t start = at_ - 1;
  while (at_ < text_.size() && text_[at_] != '"') at_ += text_[at_] == '\\' ? 2 : 1;
  if (at_ >= text_.size()) Stop("A string is not closed.");
  return text_.substr(start, ++at_ - start);
}

std::string_view JsonCursor::ReadString(std::string& storage) {
  const std::string_view quoted = ReadQuoted();
  if (quoted.find('\\') == std::string_view::npos) return quoted.substr(1, quoted.size() - 2);
  try {
    return storage = Json::Parse(quoted).AsString();
  } catch (const FormatError&) {
    Stop("A string has a bad escape or character.");
  }
}

std::string_view JsonCursor::ReadWord() {
  Peek();
  const char* const first = text_.data() + at_;
  const std::string_view word(first, std::find_if_not(first, text_.end(), IsInWord));
  if (word.empty()) Stop("Invalid value.");
  const std::string_view rest = word.substr(word.size() > 1 && word[0] == '-' ? 1 : 0);
  if (!IsDigit(rest[0]) && rest != "Infinity" && rest != "Inf" && rest != "NaN" && word != "true" &&
      word != "false" && word != "null") {
    Stop("Invalid value.");
  }
  at_ += word.size();
  return word;
}

void JsonCursor::Skip() {
  if (const char first = Peek(); first != '[' && first != '{') {
    first == '"' ? ReadQuoted() : ReadWord();
    return;
  }
  int depth = 0;
  do {
    // The digits and commas of a tensor are most of a request.
    const auto matters = [](char c) { return c == '"' || c >= '['; };
    at_ = std::find_if(text_.begin() + at_, text_.end(), matters) - text_.begin();
    if (at_ == text_.size()) Stop("A list or object is not closed.");
    const char c = text_[at_];
    if (c == '"') {
      ReadQuoted();
      continue;
    }
    if (c == ']' || c == '}') --depth;
    if ((c == '[' || c == '{') && ++depth > kMaxDepth) {
      Stop(fmt::format("Values are nested over {} deep.", kMaxDepth));
    }
    ++at_;
  } while (depth > 0);
}

bool JsonCursor::AtBase64() const {
  JsonCursor ahead = *this;
  if (!ahead.Take('{') || ahead.Peek() != '"' || ahead.ReadQuoted() != "\"b64\"") return false;
  if (!ahead.Take(':') || ahead.Peek() != '"') return false;
  ahead.ReadQuoted();
  return ahead.Take('}');
}

std::string_view JsonCursor::ReadBytes(std::string& storage) {
  if (Peek() == '"') return ReadString(storage);
  ReadObject([&](std::string_view) { storage = DecodeBase64(ReadString(storage)); });
  return storage;
}

std::string_view JsonCursor::Excerpt() const {
  constexpr size_t kLongest = 80;
  JsonCursor ahead = *this;
  ahead.Peek();
  const size_t start = ahead.at_;
  ahead.Skip();
  size_t end = std::min(ahead.at_, start + kLongest);
  while (end > start && end < ahead.at_ && (text_[end] & 0xc0) == 0x80) --end;  // Whole characters.
  return text_.substr(start, end - start);
}

void JsonCursor::Stop(std::string_view problem) const {
  Refuse(Code::kInvalidArgument, "JSON Parse error: {} at offset: {}", problem, at_);
}

bool ParseDouble(std::string_view word, double& value) {
  const auto [end, error] = std::from_chars(word.begin(), word.end(), value);
  if (error == std::errc::result_out_of_range) {
    value = std::strtod(std::string(word).c_str(), nullptr);  // Zero or infinity.
  }
  return end == word.end();
}

}  // namespace vivace::server
