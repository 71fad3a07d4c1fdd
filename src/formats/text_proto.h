#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "formats/json.h"

namespace vivace {

// Protocol buffers that are written as text or JSON are encoded, so that one reader serves all.

// What those formats need to know of a field. One with no name stands for all that are not listed.
struct TextField {
  enum Kind : uint8_t {
    kInt,  // Also bools and enums.
    kString,
    kMessage,
    kSkipped,
    kFloat,
    kDouble,
    kBytes,  // A string that JSON has in base 64.
    kMap,    // A message of a key and a value, which JSON has as an object's members.
  };

  std::string_view name;
  int number = 0;
  Kind kind = kInt;
  std::vector<TextField> fields;                               // Of a message.
  std::vector<std::string_view> symbols;                       // The names of 0, 1 and so on.
  const std::vector<TextField>& (*shared_fields)() = nullptr;  // For a message that holds itself.

  const std::vector<TextField>& inner() const { return shared_fields ? shared_fields() : fields; }
};

// These throw FormatError for bad syntax or an unknown field.
std::string EncodeTextProto(std::string_view text, const std::vector<TextField>& fields);
std::string EncodeJsonProto(const Json& message, const std::vector<TextField>& fields);

// For both: adds a field whose value is a number, or the name of one. Returns false if it is
// neither.
bool AppendNumber(const TextField& field, std::string_view word, std::string& message);

}  // namespace vivace
