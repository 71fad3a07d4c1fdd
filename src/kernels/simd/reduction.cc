#include <cmath>

#include "kernels/elementwise/reduction_loops.h"
#include "kernels/simd/math.h"
#include "kernels/simd/shuffle.h"

VIVACE_SIMD_BEGIN
namespace {

struct Larger {
  static constexpr float kIdentity = -kInfinity;
  VIVACE_INLINE Vec operator()(Vec a, Vec b) const { return Maximum(a, b); }
};

// Cheaper, for where a NaN reaches the result by another way.
struct LargerOrAny {
  static constexpr float kIdentity = -kInfinity;
  VIVACE_INLINE Vec operator()(Vec a, Vec b) const { return AtLeast(a, b); }
};

// Combines `term(i, lanes)` over `count` elements, and leaves the result in every lane.
template <typename Combine, typename Term>
VIVACE_INLINE Vec FoldRow(int64_t count, const Term& term) {
  constexpr int kChains = 4;
  const Combine combine;
  const Vec identity = Splat(Combine::kIdentity);
  Vec total = identity;
  int64_t i = 0;
  if (count >= kChains * kLanes) {
    Vec chains[kChains] = {identity, identity, identity, identity};
    for (; i + kChains * kLanes <= count; i += kChains * kLanes) {
      VIVACE_UNROLL for (int c = 0; c < kChains; ++c) {
        chains[c] = combine(chains[c], term(i + c * kLanes, AllLanes()));
      }
    }
    total = combine(combine(chains[0], chains[1]), combine(chains[2], chains[3]));
  }
  ForEachVector(count - i, [&](int64_t j, auto lanes) VIVACE_LAMBDA {
    total = combine(total, lanes.Select(term(i + j, lanes), identity));
  });
  return Fold(total, combine);
}

template <typename Combine>
VIVACE_INLINE Vec FoldRow(const float* x, int64_t count) {
  return FoldRow<Combine>(count,
                          [x](int64_t i, auto lanes) VIVACE_LAMBDA { return lanes.Load(x + i); });
}

// A few classes, in one register.
void ShortSoftmax(const float* x, int64_t rows, int64_t columns, float* y) {
  const FirstLanes lanes(columns);
  for (int64_t row = 0; row < rows; ++row, x += columns, y += columns) {
    const Vec values = lanes.Select(lanes.Load(x), Splat(-kInfinity));
    const Vec e = BoundedExp(values - Fold(values, LargerOrAny()));
    lanes.Store(e / Fold(e, Plus()), y);
  }
}

void Softmax(const float* x, int64_t rows, int64_t columns, float* y) {
  if (columns <= kLanes) return ShortSoftmax(x, rows, columns, y);
  for (int64_t row = 0; row < rows; ++row, x += columns, y += columns) {
    const Vec largest = FoldRow<LargerOrAny>(x, columns);
    const Vec scale = 1 / FoldRow<Plus>(columns, [&](int64_t i, auto lanes) VIVACE_LAMBDA {
                        const Vec e = BoundedExp(lanes.Load(x + i) - largest);
                        lanes.Store(e, y + i);
                        return e;
                      });
    ForEachVector(columns, [&](int64_t i, auto lanes)
                               VIVACE_LAMBDA { lanes.Store(lanes.Load(y + i) * scale, y + i); });
  }
}

void LogSoftmax(const float* x, int64_t rows, int64_t columns, float* y) {
  for (int64_t row = 0; row < rows; ++row, x += columns, y += columns) {
    const Vec largest = FoldRow<LargerOrAny>(x, columns);
    const Vec sum = FoldRow<Plus>(columns, [&](int64_t i, auto lanes) VIVACE_LAMBDA {
      return BoundedExp(lanes.Load(x + i) - largest);
    });
    const float log_sum = std::log(sum[0]);
    ForEachVector(columns, [&](int64_t i, auto lanes) VIVACE_LAMBDA {
      lanes.Store(lanes.Load(x + i) - largest - log_sum, y + i);
    });
  }
}

// The variance is taken about the mean, in a second pass, so a large mean does not cancel it.
void LayerNorm(const float* x, int64_t rows, int64_t columns, const float* scale,
               const float* offset, float epsilon, float* y) {
  const auto size = static_cast<float>(columns);
  for (int64_t row = 0; row < rows; ++row, x += columns, y += columns) {
    const Vec mean = FoldRow<Plus>(x, columns) / size;
    const Vec squares = FoldRow<Plus>(columns, [&](int64_t i, auto lanes) VIVACE_LAMBDA {
      const Vec centred = lanes.Load(x + i) - mean;
      return centred * centred;
    });
    const float factor = 1 / std::sqrt(squares[0] / size + epsilon);
    ForEachVector(columns, [&](int64_t i, auto lanes) VIVACE_LAMBDA {
      Vec result = (lanes.Load(x + i) - mean) * factor;
      if (scale) result *= lanes.Load(scale + i);
      if (offset) result += lanes.Load(offset + i);
      lanes.Store(result, y + i);
    });
  }
}

// Reduces kVectors vectors of columns over `count` rows.
template <typename Combine, int kVectors, typename Lanes>
VIVACE_INLINE void FoldColumns(const float* x, int64_t count, int64_t stride, float divisor,
                               Lanes lanes, float* y) {
  Vec totals[kVectors];
  VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) totals[v] = Splat(Combine::kIdentity);
  for (int64_t i = 0; i < count; ++i, x += stride) {
    VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) {
      totals[v] = Combine()(totals[v], lanes.Load(x + v * kLanes));
    }
  }
  VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) lanes.Store(totals[v] / divisor, y + v * kLanes);
}

template <typename Combine>
void ReduceWith(const float* x, int64_t outer, int64_t count, int64_t inner, float divisor,
                float* y) {
  for (int64_t o = 0; o < outer; ++o, x += count * inner, y += inner) {
    if (inner == 1) {
      *y = FoldRow<Combine>(x, count)[0] / divisor;
      continue;
    }
    int64_t i = 0;
    for (; i + 4 * kLanes <= inner; i += 4 * kLanes) {
      FoldColumns<Combine, 4>(x + i, count, inner, divisor, AllLanes(), y + i);
    }
    ForEachVector(inner - i, [&](int64_t j, auto lanes) VIVACE_LAMBDA {
      FoldColumns<Combine, 1>(x + i + j, count, inner, divisor, lanes, y + i + j);
    });
  }
}

void Reduce(Reduction op, const float* x, int64_t outer, int64_t count, int64_t inner, float* y) {
  if (op == Reduction::kMax) return ReduceWith<Larger>(x, outer, count, inner, 1, y);
  ReduceWith<Plus>(x, outer, count, inner, op == Reduction::kMean ? count : 1, y);
}

constexpr ReductionLoops kLoops = {Softmax, LogSoftmax, LayerNorm, Reduce};

}  // namespace
VIVACE_SIMD_END

VIVACE_EXPORT_LOOPS(ReductionLoops)
