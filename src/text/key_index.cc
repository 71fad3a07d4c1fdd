#include "text/key_index.h"

#include <algorithm>
#include <utility>

#include "base/fail.h"
#include "text/hash.h"

namespace vivace {

KeyIndex::KeyIndex(Tensor keys) : keys_(std::move(keys)) {
  const int64_t count = keys_.size();
  if (count >= int64_t{1} << (32 - kSizeBits)) {
    Fail<UnsupportedError>("a table of {} keys is too large", count);
  }
  // A small table can afford to be half empty, which spares most unknown words a second probe.
  slots_.resize(count + std::max<int64_t>(count / 2, std::min<int64_t>(count, 1 << 16)) + 1);
  for (int64_t i = 0; i < count; ++i) {
    if (keys_.dtype() == DType::kString) {
      const std::string_view key = keys_.data<std::string_view>()[i];
      Insert(Summarize(key), key, i);
    } else {
      Insert(Summarize(keys_.data<int64_t>()[i]), {}, i);
    }
  }
}

KeyIndex::Slot KeyIndex::SummarizeLong(std::string_view key) {
  return {Fingerprint64(key), static_cast<uint32_t>(key.size()), kLongestInline + 1};
}

bool KeyIndex::HoldsLong(size_t at, std::string_view key) const {
  return keys_.data<std::string_view>()[PositionAt(at)] == key;
}

void KeyIndex::Insert(Slot summary, std::string_view key, int64_t position) {
  Slot& slot = slots_[Probe(summary, key)];
  if (slot.entry != 0) return;
  slot = summary;
  slot.entry |= static_cast<uint32_t>(position + 1) << kSizeBits;
  ++distinct_count_;
}

}  // namespace vivace
