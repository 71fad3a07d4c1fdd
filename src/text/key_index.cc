#include "text/key_index.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/visit.h"
#include "text/hash.h"

namespace vivace {
namespace {

using Slot = KeyIndex::Slot;

constexpr uint32_t kLongestInline = 12;
constexpr int kSizeBits = 4;

int32_t PositionIn(const Slot& slot) { return static_cast<int32_t>(slot.entry >> kSizeBits) - 1; }

// The slot of a key, without its position.
Slot Summarize(int64_t key) { return {static_cast<uint64_t>(key), 0, 0}; }

[[gnu::always_inline]] inline Slot Summarize(std::string_view key) {
  const auto size = static_cast<uint32_t>(key.size());
  if (key.size() > kLongestInline) return {Fingerprint64(key), size, kLongestInline + 1};
  // Three overlapping words cover 4 to 12 bytes, and three bytes cover fewer. Word lengths cannot
  // be predicted, so both are read without a branch, the wrong ones from zeros.
  static constexpr char kZeros[4] = {};
  const char* const sources[] = {kZeros, key.data()};
  const auto word = [words = sources[size >= 4]](uint32_t at) {
    uint32_t bytes = 0;
    std::memcpy(&bytes, words + at, 4);
    return bytes;
  };
  const uint32_t last_word = (size - 4) * (size >= 4);
  const auto* bytes = reinterpret_cast<const uint8_t*>(sources[size - 1 < 3]);
  const uint32_t few = bytes[0] | (bytes[(size / 2) & 1] << 8) | (bytes[(size - 1) & 3] << 16);
  return {word(0) | (uint64_t{word(last_word / 2)} << 32), word(last_word) | few, size};
}

size_t HomeOf(const Slot& summary, size_t slot_count) {
  using Wide = unsigned __int128;
  const uint64_t rest = (uint64_t{summary.tail} << kSizeBits) | summary.entry;
  const Wide product = Wide{summary.head ^ 0xa0761d6478bd642f} * (rest ^ 0xe7037ed1a0b428db);
  const uint64_t hash = static_cast<uint64_t>(product ^ (product >> 64)) * 0x9e3779b97f4a7c15;
  return (Wide{hash} * slot_count) >> 64;
}

bool Matches(const Slot& slot, const Slot& summary) {
  const uint32_t size = slot.entry & ((1 << kSizeBits) - 1);
  return ((slot.head ^ summary.head) | (slot.tail ^ summary.tail) | (size ^ summary.entry)) == 0;
}

}  // namespace

template <typename Key, typename Visit>
void KeyIndex::Probe(std::span<const Key> keys, Visit visit) const {
  const Key* const known = keys_.data<Key>();
  const std::span<const Slot> slots = slots_;
  Slot summaries[kBatch];
  size_t homes[kBatch];
  for (size_t first = 0; first < keys.size(); first += kBatch) {
    const size_t count = std::min(kBatch, keys.size() - first);
    for (size_t i = 0; i < count; ++i) {
      const Slot summary = Summarize(keys[first + i]);
      summaries[i] = summary;
      homes[i] = HomeOf(summary, slots.size());
      __builtin_prefetch(&slots[homes[i]]);
    }
    for (size_t i = 0; i < count; ++i) {
      const auto holds_key = [&](const Slot& slot) {
        return Matches(slot, summaries[i]) &&
               (summaries[i].entry <= kLongestInline || known[PositionIn(slot)] == keys[first + i]);
      };
      size_t at = homes[i];
      while (slots[at].entry != 0 && !holds_key(slots[at])) at = at + 1 < slots.size() ? at + 1 : 0;
      visit(first + i, at, summaries[i]);
    }
  }
}

KeyIndex::KeyIndex(Tensor keys) : keys_(std::move(keys)) {
  const int64_t count = keys_.size();
  if (count >= int64_t{1} << (32 - kSizeBits)) {
    Fail<UnsupportedError>("a table of {} keys is too large", count);
  }
  // A small table can afford to be half empty, which spares most unknown words a second probe.
  slots_.resize(count + std::max<int64_t>(count / 2, std::min<int64_t>(count, 1 << 16)) + 1);
  Visit<std::string_view, int64_t>(keys_.dtype(), [&]<typename Key>(Key) {
    Probe(keys_.values<const Key>(), [&](size_t position, size_t at, Slot summary) {
      if (slots_[at].entry != 0) return;
      summary.entry |= static_cast<uint32_t>(position + 1) << kSizeBits;
      slots_[at] = summary;
      ++distinct_count_;
    });
  });
}

template <typename Key>
void KeyIndex::Find(std::span<const Key> keys, int32_t* positions) const {
  Probe(keys, [&](size_t i, size_t at, const Slot&) { positions[i] = PositionIn(slots_[at]); });
}
template void KeyIndex::Find(std::span<const std::string_view>, int32_t*) const;
template void KeyIndex::Find(std::span<const int64_t>, int32_t*) const;

}  // namespace vivace
