#pragma once

#include <charconv>
#include <string>
#include <string_view>
#include <utility>

#include "server/status.h"

namespace vivace::server {

// Reads JSON in place, one value at a time, so that numbers go straight into tensors. (RapidJSON
// 1.1 can only push events, or build a tree.) Bad syntax throws StatusError. A copy is a bookmark.
class JsonCursor {
 public:
  static constexpr int kMaxDepth = 32;

  explicit JsonCursor(std::string_view text) : text_(text) {}

  // The first character of the next value, or 0 at the end.
  char Peek() {
    for (; at_ < text_.size(); ++at_) {
      if (const char c = text_[at_]; c != ' ' && c != '\n' && c != '\r' && c != '\t') return c;
    }
    return 0;
  }

  // `read` must read or skip one value each time that it is called. Returns how many there were.
  template <typename F>
  int64_t ReadArray(F read) {
    return ReadList('[', ']', read);
  }
  template <typename F>
  int64_t ReadObject(F read) {
    std::string storage;
    return ReadList('{', '}', [&] {
      const std::string_view key = ReadString(storage);
      Expect(':');
      read(key);
    });
  }

  // A view of the text, or of `storage` if there are escapes.
  std::string_view ReadString(std::string& storage);
  // A number, NaN, Infinity, -Infinity, true, false or null, as it is written.
  std::string_view ReadWord();
  // Reads a plain number that a T holds, and the comma after it. At anything else, such as the
  // last of a list, it stays where it is and returns false.
  template <typename T>
  bool TakeNumberAndComma(T& value) {
    Peek();
    const char* const last = text_.data() + text_.size();
    const char* const end = ParsePlain(text_.data() + at_, last, value);
    if (end == last || *end != ',') return false;
    at_ = end + 1 - text_.data();
    return true;
  }
  // Checks no more than that strings and brackets close, within kMaxDepth.
  void Skip();

  // Whether the next value is {"b64": "..."}, which stands for a string.
  bool AtBase64() const;
  // A string in either form.
  std::string_view ReadBytes(std::string& storage);

  // The start of the next value, for a message.
  std::string_view Excerpt() const;

 private:
  template <typename F>
  int64_t ReadList(char opener, char closer, F read) {
    Expect(opener);
    int64_t count = 0;
    if (Take(closer)) return count;
    do {
      read();
      ++count;
    } while (Take(','));
    Expect(closer);
    return count;
  }
  // Returns the end of the number, or `last` if there is none.
  template <typename T>
  static const char* ParsePlain(const char* first, const char* last, T& value) {
    const bool negative = first != last && *first == '-';
    const char* next = first + (negative ? 1 : 0);
    const auto at_digit = [&] { return next != last && *next >= '0' && *next <= '9'; };
    if (!at_digit()) return last;
    if constexpr (std::is_floating_point_v<T>) {
      const auto [end, error] = std::from_chars(first, last, value);
      return error == std::errc() ? end : last;
    } else {
      int64_t number = 0;  // This loop takes a third of the time of from_chars.
      for (; at_digit() && next - first < 18; ++next) number = 10 * number + (*next - '0');
      if (negative) number = -number;
      value = static_cast<T>(number);
      return std::in_range<T>(number) ? next : last;
    }
  }
  bool Take(char c) {
    const bool found = Peek() == c;
    at_ += found ? 1 : 0;
    return found;
  }
  void Expect(char c) {
    if (!Take(c)) Stop(fmt::format("Expected '{}'.", c));
  }
  std::string_view ReadQuoted();
  [[noreturn]] void Stop(std::string_view problem) const;

  std::string_view text_;
  size_t at_ = 0;
};

// Whether a word is a number, and its value.
bool ParseDouble(std::string_view word, double& value);

}  // namespace vivace::server
