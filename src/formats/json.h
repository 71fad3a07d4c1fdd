#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace vivace {

// An immutable JSON value. Copies share their strings, arrays and objects. An accessor that meets
// the wrong kind of value throws a FormatError that says what was expected and what was found.
class Json {
 public:
  using Array = std::vector<Json>;
  using Object = std::vector<std::pair<std::string, Json>>;  // In the order written.

  // Reads what Python's json module writes, which includes NaN and Infinity. A whole number that
  // does not fit int64 becomes a double. Throws FormatError, with the line and column. `text`
  // starts on line `first_line` of its file. Values nest no deeper than Limits allows, so code may
  // recurse over them.
  static Json Parse(std::string_view text, int64_t first_line = 1);

  Json() = default;  // Null.
  explicit Json(bool value) : kind_(kBool), whole_(value) {}
  explicit Json(int64_t value) : kind_(kInt), whole_(value) {}
  explicit Json(double value) : kind_(kDouble), real_(value) {}
  explicit Json(std::string value);
  explicit Json(const char* value) : Json(std::string(value)) {}
  explicit Json(Array items);
  explicit Json(Object members);

  bool is_null() const { return kind_ == kNull; }
  bool is_bool() const { return kind_ == kBool; }
  bool is_int() const { return kind_ == kInt; }
  bool is_number() const { return kind_ == kInt || kind_ == kDouble; }
  bool is_string() const { return kind_ == kString; }
  bool is_array() const { return kind_ == kArray; }
  bool is_object() const { return kind_ == kObject; }

  bool AsBool() const;
  int64_t AsInt() const;  // Also of a number written as 3.0.
  double AsDouble() const;
  const std::string& AsString() const;
  const Array& AsArray() const;
  const Object& AsObject() const;

  // The member named `key`, the last if several are. Null if there is none, or this is no object.
  const Json* Find(std::string_view key) const;
  // As Find, but a JSON null stands for a missing member.
  const Json& operator[](std::string_view key) const;
  // A member or an item that must be there.
  const Json& At(std::string_view key) const;
  const Json& At(size_t index) const;

  // Whether this is that string.
  bool operator==(std::string_view text) const { return is_string() && AsString() == text; }

  // One line that Parse reads back as the same value.
  std::string Dump() const;
  // The start of Dump, for a message.
  std::string Excerpt() const;

 private:
  [[noreturn]] void ThrowExpected(std::string_view what) const;

  enum Kind : uint8_t { kNull, kBool, kInt, kDouble, kString, kArray, kObject };
  Kind kind_ = kNull;
  int64_t whole_ = 0;
  double real_ = 0;
  std::shared_ptr<const void> contents_;  // Of a string, an array or an object.
};

}  // namespace vivace
