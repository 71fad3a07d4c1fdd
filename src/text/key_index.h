#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "vivace/tensor.h"

namespace vivace {

// Finds the positions of keys in a vector of strings or of int64. Immutable, so threads may share
// one. It is built in linear time, and takes 24 to 32 bytes a key beside the keys themselves.
class KeyIndex {
 public:
  static constexpr int32_t kAbsent = -1;
  // How many keys are worth asking for at once: their cache misses then overlap.
  static constexpr size_t kBatch = 64;

  // Of equal keys the first is found. Throws UnsupportedError for 2^28 keys or more.
  explicit KeyIndex(Tensor keys);

  const Tensor& keys() const { return keys_; }
  int64_t distinct_count() const { return distinct_count_; }

  // Writes the position of each key, or kAbsent. Key is the type of those in the index.
  template <typename Key>
  void Find(std::span<const Key> keys, int32_t* positions) const;

  // A key of up to 12 bytes, which nearly every word is, lies whole in its slot, so finding it
  // touches one cache line. Of a longer key the slot holds a hash.
  struct alignas(16) Slot {
    uint64_t head;
    uint32_t tail;
    uint32_t entry;  // The position plus one, above four bits of size. Zero in a free slot.
  };

 private:
  // Calls `visit(i, slot, summary)` for each key in turn, with the place of the slot that holds it,
  // or of the free one where it would go.
  template <typename Key, typename Visit>
  void Probe(std::span<const Key> keys, Visit visit) const;

  Tensor keys_;
  std::vector<Slot> slots_;
  int64_t distinct_count_ = 0;
};

}  // namespace vivace
