// Queries lie across the lanes. Keys and values are then broadcast from where they lie, so neither
// is packed, and the softmax needs no sum across lanes. Keys come a tile at a time, under a running
// maximum and total, so no row of scores is ever held whole.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

#include "kernels/attention/attention_loops.h"
#include "kernels/dispatch.h"
#include "kernels/simd/math.h"
#include "kernels/simd/shuffle.h"
#include "kernels/simd/softmax.h"
#include "kernels/simd/unpacked.h"
#include "kernels/simd/vector.h"

VIVACE_SIMD_BEGIN
namespace {

constexpr int kMostVectors = kRegisters == 32 ? 4 : 2;
constexpr int64_t kTileKeys = AttentionBlock::kTileKeys;

// y = y * kept + x * w, or with no `kept`, x * w. The rows of `w` and `y` are kVectors long.
template <int kRows, int kVectors>
VIVACE_NOINLINE void MultiplyTiles(MatrixView x, int64_t tiles, int64_t depth, const float* w,
                                   const float* kept, float* y) {
  constexpr int kWidth = kVectors * kLanes;
  for (; tiles > 0; --tiles, x.data += kRows * x.row_stride, y += kRows * kWidth) {
    Vec sums[kRows][kVectors];
    const float* rows[kRows];
    VIVACE_UNROLL for (int r = 0; r < kRows; ++r) {
      rows[r] = Opaque(x.data + r * x.row_stride);
      VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) {
        sums[r][v] = kept ? Load(y + r * kWidth + v * kLanes) * Load(kept + v * kLanes) : Vec{};
      }
    }
    int64_t at = 0;
    for (const float* step = w; step != w + depth * kWidth; step += kWidth) {
      asm("" : "+r"(at));
      Vec weights[kVectors];
      VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) weights[v] = Load(step + v * kLanes);
      VIVACE_UNROLL for (int r = 0; r < kRows; ++r) {
        const Vec factor = Splat(rows[r][at]);
        VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) {
          sums[r][v] = MulAdd(factor, weights[v], sums[r][v]);
        }
      }
      at += x.column_stride;
    }
    VIVACE_UNROLL for (int r = 0; r < kRows; ++r) {
      VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) {
        Store(sums[r][v], y + r * kWidth + v * kLanes);
      }
    }
  }
}

// Covers the rows with tiles of nearly equal heights.
template <int kVectors, int kRows>
VIVACE_INLINE void CoverRows(MatrixView x, int64_t rows, int64_t tiles, int64_t depth,
                             const float* w, const float* kept, float* y) {
  const int64_t tall = std::max<int64_t>(rows - tiles * (kRows - 1), 0);
  if (tall > 0) MultiplyTiles<kRows, kVectors>(x, tall, depth, w, kept, y);
  if constexpr (kRows > 1) {
    if (tall == tiles) return;
    x.data += tall * kRows * x.row_stride;
    CoverRows<kVectors, kRows - 1>(x, rows - tall * kRows, tiles - tall, depth, w, kept,
                                   y + tall * kRows * kVectors * kLanes);
  }
}

template <int kVectors>
void Multiply(MatrixView x, int64_t rows, int64_t depth, const float* w, const float* kept,
              float* y) {
  constexpr int kRows = kVectors == 1 ? 8 : 6;
  CoverRows<kVectors, kRows>(x, rows, (rows + kRows - 1) / kRows, depth, w, kept, y);
}

VIVACE_INLINE Vec Edited(const ScoreEdit& edit, Vec score, Vec operand) {
  if (edit.kind == ScoreEdit::kAdd) return score + operand;
  if (edit.kind == ScoreEdit::kMultiply) return score * operand;
  return edit.kind == ScoreEdit::kDivide ? score / operand
         : operand != 0                  ? score
                                         : Splat(edit.fill);
}

VIVACE_INLINE float OperandAt(const ScoreEdit& edit, int64_t at) {
  return edit.kind == ScoreEdit::kMask ? static_cast<const uint8_t*>(edit.operand)[at]
                                       : static_cast<const float*>(edit.operand)[at];
}

// The operand for one query and `count` keys, as floats side by side: in `spare` if need be.
const float* OperandRow(const ScoreEdit& edit, int64_t query, int64_t key, int64_t count,
                        float* spare) {
  const int64_t at = query * edit.query_stride + key * edit.key_stride;
  int64_t done = 0;
  if (edit.key_stride == 1) {
    if (edit.kind != ScoreEdit::kMask) return static_cast<const float*>(edit.operand) + at;
    const uint8_t* flags = static_cast<const uint8_t*>(edit.operand) + at;
    for (; done + kLanes <= count; done += kLanes) {
      int32_t wide[kLanes];
      for (int i = 0; i < kLanes; ++i) wide[i] = flags[done + i];
      for (int i = 0; i < kLanes; ++i) spare[done + i] = static_cast<float>(wide[i]);
    }
  }
  for (; done < count; ++done) spare[done] = OperandAt(edit, at + done * edit.key_stride);
  return spare;
}

MatrixView Turned(MatrixView x) { return {x.data, x.column_stride, x.row_stride}; }

bool AreFinite(const float* x, int64_t count) {
  Vec zero = {};
  ForEachVector(count, [&](int64_t i, auto lanes) VIVACE_LAMBDA { zero += lanes.Load(x + i) * 0; });
  return Fold(zero, Plus())[0] == 0;
}

// The queries from `first` on that fill kVectors vectors. Lanes past the last query repeat it.
template <int kVectors>
class QueryGroup {
 public:
  static constexpr int kWidth = kVectors * kLanes;

  QueryGroup(const AttentionBlock& block, int64_t first, float* scratch)
      : block_(block),
        first_(first),
        scores_(scratch),
        spare_(scores_ + AttentionBlock::kMostQueries * kTileKeys),
        largest_(spare_ + 2 * AttentionBlock::kMostQueries * kTileKeys +
                 first * (block.key_features + block.value_features + 2)),
        totals_(largest_ + kWidth),
        queries_(totals_ + kWidth),
        sums_(queries_ + block.key_features * kWidth) {}

  // Takes in `count` keys from `key` on.
  void Advance(int64_t key, int64_t count) const {
    if (key == 0) Start();
    const bool is_last = key + count == block_.keys;
    Multiply<kVectors>(block_.KeysFrom(key), count, block_.key_features, queries_, nullptr,
                       scores_);
    Edit(false, key, count);
    float kept[kWidth];
    count = Weigh(key, count, kept);
    Edit(true, key, count);
    const MatrixView values = Turned(block_.ValuesFrom(key));
    Multiply<kVectors>(values, block_.value_features, count, scores_, key > 0 ? kept : nullptr,
                       sums_);
    if (is_last) Finish();
  }

 private:
  template <typename Body>
  static VIVACE_INLINE void ForEach(int64_t rows, const Body& body) {
    for (int64_t row = 0; row < rows; ++row) {
      VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) body(row * kWidth + v * kLanes, v, row);
    }
  }

  int64_t QueryAt(int lane) const { return std::min(first_ + lane, block_.queries - 1); }

  void Start() const {
    for (int at = 0; at < kWidth; at += kLanes) {
      const float* rows[kLanes];
      for (int i = 0; i < kLanes; ++i) {
        rows[i] = block_.query.data + QueryAt(at + i) * block_.query.row_stride;
      }
      TransposeRows(rows, block_.key_features, AllLanes(), queries_ + at, kWidth);
      Store(Splat(-kInfinity), largest_ + at);
      Store(Vec{}, totals_ + at);
    }
    if (block_.scale == 1) return;
    ForEach(block_.key_features, [x = queries_, scale = block_.scale](int64_t at, int, int64_t)
                                     VIVACE_LAMBDA { Store(Load(x + at) * scale, x + at); });
  }

  void Edit(bool after_softmax, int64_t key, int64_t count) const {
    float* const scores = scores_;
    float* const turned = spare_ + kLanes * kTileKeys;
    for (const ScoreEdit edit : block_.edits) {
      if (edit.after_softmax != after_softmax) continue;
      if (edit.query_stride == 0) {
        const float* row = OperandRow(edit, 0, key, count, spare_);
        ForEach(count, [&](int64_t at, int, int64_t k) VIVACE_LAMBDA {
          Store(Edited(edit, Load(scores + at), Splat(row[k])), scores + at);
        });
        continue;
      }
      for (int at = 0; at < kWidth; at += kLanes) {
        const float* rows[kLanes];
        for (int i = 0; i < kLanes; ++i) {
          rows[i] = OperandRow(edit, QueryAt(at + i), key, count, spare_ + i * kTileKeys);
        }
        TransposeRows(rows, count, AllLanes(), turned + at, kWidth);
      }
      ForEach(count, [&](int64_t at, int, int64_t) VIVACE_LAMBDA {
        Store(Edited(edit, Load(scores + at), Load(turned + at)), scores + at);
      });
    }
  }

  // Turns scores into weights, and says in `kept` how much is left of the weights before them.
  // Returns how many keys count, which leaves out masked ones at the end.
  int64_t Weigh(int64_t key, int64_t count, float* kept) const {
    float* const scores = scores_;
    Vec largest[kVectors];
    Vec totals[kVectors];
    VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) largest[v] = Load(largest_ + v * kLanes);
    ForEach(count, [&](int64_t at, int v, int64_t)
                       VIVACE_LAMBDA { largest[v] = AtLeast(largest[v], Load(scores + at)); });
    VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) {
      const Vec before = Load(largest_ + v * kLanes);
      Store(largest[v], largest_ + v * kLanes);
      largest[v] = largest[v] == -kInfinity ? Vec{} : largest[v];
      const Vec share = BoundedExp(before - largest[v]);
      Store(share, kept + v * kLanes);
      totals[v] = Load(totals_ + v * kLanes) * share;
    }
    for (; count > 0; --count) {
      Vec weighty = {};
      VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) {
        const Vec score = Load(scores + (count - 1) * kWidth + v * kLanes);
        weighty = score - largest[v] < kLowestExponent ? weighty : Splat(1);
      }
      // Zero times an infinity is not zero.
      const float* value = block_.ValuesFrom(key + count - 1).data;
      if (Fold(weighty, Plus())[0] != 0 || !AreFinite(value, block_.value_features)) break;
    }
    // The weights add up to 1 at most, so their products overflow only if the result does.
    const HalvedExp exp(std::bit_width(static_cast<uint64_t>(block_.keys)));
    ForEach(count, [&](int64_t at, int v, int64_t) VIVACE_LAMBDA {
      const Vec weight = exp(Load(scores + at) - largest[v]);
      Store(weight, scores + at);
      totals[v] += weight;
    });
    VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) Store(totals[v], totals_ + v * kLanes);
    return count;
  }

  void Finish() const {
    Vec factors[kVectors];
    VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) factors[v] = 1 / Load(totals_ + v * kLanes);
    ForEach(block_.value_features, [&, y = sums_](int64_t at, int v, int64_t)
                                       VIVACE_LAMBDA { Store(Load(y + at) * factors[v], y + at); });
    Transpose(sums_, kWidth, block_.value_features,
              std::min<int64_t>(kWidth, block_.queries - first_),
              block_.output + first_ * block_.output_stride, block_.output_stride);
  }

  const AttentionBlock& block_;
  int64_t first_;
  float* scores_;  // [keys, queries]. The groups share this, and the next.
  float* spare_;
  float* largest_;
  float* totals_;
  float* queries_;  // [features, queries], as is the next.
  float* sums_;
};

template <int kVectors = kMostVectors>
VIVACE_INLINE void AdvanceGroup(const AttentionBlock& block, int64_t first, int64_t key,
                                int64_t count, float* scratch) {
  if constexpr (kVectors > 1) {
    if (block.queries - first <= (kVectors - 1) * kLanes) {
      return AdvanceGroup<kVectors - 1>(block, first, key, count, scratch);
    }
  }
  QueryGroup<kVectors>(block, first, scratch).Advance(key, count);
}

// As when a decoder makes one token: here the keys lie across the lanes.
void AttendToOne(const AttentionBlock& block, int64_t query, float* scratch) {
  float* const scaled = scratch + kTileKeys;
  float* const scores = scaled + block.key_features;
  const float* features = block.query.data + query * block.query.row_stride;
  ForEachVector(block.key_features, [&](int64_t i, auto lanes) VIVACE_LAMBDA {
    lanes.Store(lanes.Load(features + i) * block.scale, scaled + i);
  });
  const int64_t past = block.past;
  if (past > 0) MultiplyRow(scaled, Turned(block.past_key), block.key_features, past, scores);
  MultiplyRow(scaled, Turned(block.key), block.key_features, block.keys - past, scores + past);
  for (const bool after_softmax : {false, true}) {
    if (after_softmax) Softmax(scores, 1, block.keys, scores);
    for (const ScoreEdit edit : block.edits) {
      for (int64_t key = 0; edit.after_softmax == after_softmax && key < block.keys;
           key += kTileKeys) {
        const int64_t count = std::min(kTileKeys, block.keys - key);
        const float* row = OperandRow(edit, query, key, count, scratch);
        ForEachVector(count, [&](int64_t i, auto lanes) VIVACE_LAMBDA {
          lanes.Store(Edited(edit, lanes.Load(scores + key + i), lanes.Load(row + i)),
                      scores + key + i);
        });
      }
    }
  }
  float* const output = block.output + query * block.output_stride;
  MultiplyRow(scores + past, block.value, block.keys - past, block.value_features, output);
  if (past == 0) return;
  float* const earlier = scores + block.keys;
  MultiplyRow(scores, block.past_value, past, block.value_features, earlier);
  ForEachVector(block.value_features, [&](int64_t i, auto lanes) VIVACE_LAMBDA {
    lanes.Store(lanes.Load(output + i) + lanes.Load(earlier + i), output + i);
  });
}

void Attend(const AttentionBlock& block, float* scratch) {
  if (block.queries <= kLanes / 4) {
    for (int64_t query = 0; query < block.queries; ++query) AttendToOne(block, query, scratch);
    return;
  }
  for (int64_t key = 0, count = 0; key < block.keys; key += count) {
    const int64_t left = (key < block.past ? block.past : block.keys) - key;
    const int64_t tiles = (left + kTileKeys - 1) / kTileKeys;
    count = (left + tiles - 1) / tiles;
    for (int64_t first = 0; first < block.queries; first += kMostVectors * kLanes) {
      AdvanceGroup(block, first, key, count, scratch);
    }
  }
  // A mask after the softmax also replaces weights that are NaN, as those of a query with no keys
  // are. Dividing by their total only at the end would bring the NaN back.
  const auto replaces = [](const ScoreEdit& edit) {
    return edit.after_softmax && edit.kind == ScoreEdit::kMask;
  };
  if (std::ranges::none_of(block.edits, replaces)) return;
  for (int64_t query = 0; query < block.queries; ++query) {
    if (std::isnan(block.output[query * block.output_stride])) AttendToOne(block, query, scratch);
  }
}

constexpr AttentionLoops kLoops = {Attend};

}  // namespace
VIVACE_SIMD_END

VIVACE_EXPORT_LOOPS(AttentionLoops)
