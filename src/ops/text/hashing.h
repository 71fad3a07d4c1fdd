#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ops/ragged/rows.h"
#include "text/hash.h"

namespace vivace {

// Ops that hash as TensorFlow does, bit for bit.

// The int64 bucket of each string: by FarmHash, by SipHash, and by the hash of the oldest op.
Value HashBucketFast(Value x, int64_t buckets);
Value HashBucketStrong(Value x, int64_t buckets, const SipKey& key);
Value HashBucketLegacy(Value x, int64_t buckets);

// A cross has, for each row, every way to pick one value from each column, the last column changing
// fastest. Columns hold strings or integers, and have as many rows. A column without row splits is
// a dense matrix. The row splits of a sparse one come from RowSplitsOfSparse.

// The values picked, joined by `separator`, which holds one string.
RaggedRows Cross(const std::vector<RaggedRows>& columns, Value separator);

// Their int64 bucket, as in the ops SparseCross and RaggedCross. With 0 buckets, their hash.
inline constexpr uint64_t kDefaultCrossKey = 0xdecafcaffe;
RaggedRows HashedCross(const std::vector<RaggedRows>& columns, int64_t buckets,
                       uint64_t key = kDefaultCrossKey);

// The same as in the op SparseCrossHashed, which hashes by SipHash if it has a key. The integers of
// sparse columns are hashed, and those of dense ones taken as they are.
RaggedRows SaltedCross(const std::vector<RaggedRows>& columns, int64_t buckets,
                       const std::optional<SipKey>& key);

// `indices` is an int64 matrix whose first column holds rows, in order, below the scalar `rows`.
Value RowSplitsOfSparse(Value indices, Value rows);

// FarmHash of each row of `x`, as eight uint8. A row of strings is hashed as their hashes.
Value FingerprintRows(Value x);

}  // namespace vivace
