#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace vivace::server {

// What the text format needs to know of a field.
struct TextField {
  enum Kind : uint8_t { kInt, kString, kMessage, kSkipped };

  std::string_view name;
  int number = 0;
  Kind kind = kInt;                       // Bools and enums are kInt.
  std::vector<TextField> fields;          // Of a message.
  std::vector<std::string_view> symbols;  // The names of 0, 1 and so on.
};

// Encodes a protocol buffer that is written as text, so that one reader serves files and requests.
// Throws FormatError, with the line, for bad syntax or an unknown field.
std::string EncodeTextProto(std::string_view text, const std::vector<TextField>& fields);

}  // namespace vivace::server
