#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

namespace vivace {

// A trie as the darts-clone library lays it out, which tokenizers' files hold. A node is a place in
// the array, and the root is 0.
class DoubleArray {
 public:
  static constexpr uint32_t kNone = UINT32_MAX;

  DoubleArray() : units_(256) {}
  // Throws FormatError if a step could leave the array.
  explicit DoubleArray(std::vector<uint32_t> units);

  size_t size() const { return units_.size(); }
  // Whether a file may name this place as a node.
  bool IsNode(uint32_t place) const { return place < size() && units_[place] < kValueBit; }

  uint32_t Child(uint32_t node, char byte) const {
    const uint32_t label = static_cast<uint8_t>(byte);
    const uint32_t child = Base(node) ^ label;
    return (units_[child] & (kValueBit | 0xff)) == label ? child : kNone;
  }
  uint32_t Descend(uint32_t node, std::string_view bytes) const {
    for (size_t i = 0; i < bytes.size() && node != kNone; ++i) node = Child(node, bytes[i]);
    return node;
  }

  // The value of the key that ends at a node, or kNone.
  uint32_t ValueAt(uint32_t node) const {
    return (units_[node] & 0x100) != 0 ? units_[Base(node)] & ~kValueBit : kNone;
  }

  // Calls `visit(value, size)` for each key that `text` starts with, shortest first.
  template <typename Visit>
  void ForEachPrefix(std::string_view text, Visit visit) const {
    uint32_t node = 0;
    for (size_t i = 0; i < text.size() && (node = Child(node, text[i])) != kNone; ++i) {
      if (const uint32_t value = ValueAt(node); value != kNone) visit(value, i + 1);
    }
  }

  // Throws FormatError unless every key's value is below `limit`.
  void CheckValuesBelow(size_t limit) const;

 private:
  static constexpr uint32_t kValueBit = 1U << 31;

  uint32_t Base(uint32_t node) const {
    const uint32_t unit = units_[node];
    return node ^ ((unit >> 10) << ((unit & 0x200) != 0 ? 8 : 0));
  }

  std::vector<uint32_t> units_;
};

}  // namespace vivace
