#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include "base/function_ref.h"

namespace vivace {

// A view of an encoded protocol buffer, whose fields are decoded only when asked for. Each accessor
// scans the message, and throws FormatError if it is malformed. A field that is absent, or has
// another wire type, reads as its default. Of a field given twice, the last counts.
class Proto {
 public:
  Proto() = default;
  explicit Proto(std::string_view bytes) : bytes_(bytes) {}  // Which must outlive this.

  std::string_view bytes() const { return bytes_; }

  bool Has(int field) const;
  int64_t Int(int field) const;  // Also an enum or a bool.
  uint32_t Fixed32(int field) const;
  float Float(int field) const;
  std::string_view Text(int field) const;
  Proto Message(int field) const { return Proto(Text(field)); }
  // The same, but the first such field, so that what follows it is not scanned.
  Proto Leading(int field) const;

  // Repeated fields, packed or not.
  std::vector<int64_t> Ints(int field) const;
  std::vector<float> Floats(int field) const;
  std::vector<double> Doubles(int field) const;
  std::vector<std::string_view> Texts(int field) const;
  std::vector<Proto> Messages(int field) const;

  // A map from strings to strings or messages, sorted by key; and the value of one key.
  std::vector<std::pair<std::string_view, Proto>> Map(int field) const;
  Proto Entry(int field, std::string_view key) const;

  // These allocate nothing. The first visits every string and message, whatever its field.
  void ForEachText(FunctionRef<void(int field, std::string_view text)> visit) const;
  void ForEachInt(int field, FunctionRef<void(int64_t)> visit) const;
  void ForEachFloat(int field, FunctionRef<void(float)> visit) const;

 private:
  std::string_view bytes_;
};

}  // namespace vivace
