#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

#include "vivace/tensor.h"

namespace vivace {

// Finds the position of a key in a vector of strings or of int64. Immutable, so threads may share
// one. It is built in linear time, and takes 24 bytes a key beside the keys themselves.
class KeyIndex {
 public:
  static constexpr int64_t kAbsent = -1;

  // Of equal keys the first is found. Throws UnsupportedError for 2^28 keys or more.
  explicit KeyIndex(Tensor keys = Tensor::Zeros(DType::kString, {0}));

  const Tensor& keys() const { return keys_; }
  int64_t distinct_count() const { return distinct_count_; }

  int64_t Find(int64_t key) const { return PositionAt(Probe(Summarize(key), {})); }
  int64_t Find(std::string_view key) const { return PositionAt(Probe(Summarize(key), key)); }

 private:
  // A key of up to 12 bytes, which nearly every word is, lies whole in its slot, so finding it
  // touches one cache line. Of a longer key the slot holds a hash.
  static constexpr uint32_t kLongestInline = 12;
  static constexpr int kSizeBits = 4;
  static constexpr uint32_t kSizeMask = (1 << kSizeBits) - 1;
  struct alignas(16) Slot {
    uint64_t head = 0;
    uint32_t tail = 0;
    uint32_t entry = 0;  // The position plus one, above the size. Zero in a free slot.
  };

  static Slot Summarize(int64_t key) { return {static_cast<uint64_t>(key)}; }
  static Slot SummarizeLong(std::string_view key);

  // Word lengths cannot be predicted, so both ways of reading are done, the wrong one on zeros.
  static Slot Summarize(std::string_view key) {
    if (key.size() > kLongestInline) [[unlikely]] {
      return SummarizeLong(key);
    }
    static constexpr char kZeros[4] = {};
    const auto size = static_cast<uint32_t>(key.size());
    const char* const sources[] = {kZeros, key.data()};
    const char* words = sources[size >= 4];
    const uint32_t last_word = (size - 4) * (size >= 4);
    const auto word = [words](uint32_t at) {
      uint32_t bytes = 0;
      std::memcpy(&bytes, words + at, 4);
      return bytes;
    };
    const auto* bytes = reinterpret_cast<const uint8_t*>(sources[size - 1 < 3]);
    const uint32_t few = bytes[0] | (bytes[(size / 2) & 1] << 8) | (bytes[(size - 1) & 3] << 16);
    return {word(0) | (uint64_t{word(last_word / 2)} << 32), word(last_word) | few, size};
  }

  // The slot that holds the key, or the free one where it would go.
  size_t Probe(const Slot& wanted, std::string_view key) const {
    using Wide = unsigned __int128;
    const uint64_t rest = (uint64_t{wanted.tail} << kSizeBits) | wanted.entry;
    const Wide product = Wide{wanted.head ^ 0xa0761d6478bd642f} * (rest ^ 0xe7037ed1a0b428db);
    const uint64_t hash = static_cast<uint64_t>(product ^ (product >> 64)) * 0x9e3779b97f4a7c15;
    for (size_t at = (Wide{hash} * slots_.size()) >> 64;;
         at = at + 1 < slots_.size() ? at + 1 : 0) {
      const Slot& slot = slots_[at];
      const uint64_t difference = (slot.head ^ wanted.head) | (slot.tail ^ wanted.tail) |
                                  ((slot.entry & kSizeMask) ^ wanted.entry);
      if (slot.entry == 0) return at;
      if (difference == 0 && (wanted.entry <= kLongestInline || HoldsLong(at, key))) return at;
    }
  }

  int64_t PositionAt(size_t at) const { return int64_t{slots_[at].entry >> kSizeBits} - 1; }
  bool HoldsLong(size_t at, std::string_view key) const;
  void Insert(Slot summary, std::string_view key, int64_t position);

  Tensor keys_;
  std::vector<Slot> slots_;
  int64_t distinct_count_ = 0;
};

}  // namespace vivace
