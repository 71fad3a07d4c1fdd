#include <algorithm>
#include <cfloat>
#include <cmath>

#include "kernels/elementwise/reduction_loops.h"
#include "kernels/simd/math.h"
#include "kernels/simd/shuffle.h"
#include "kernels/simd/softmax.h"

VIVACE_SIMD_BEGIN
namespace {

struct Larger {
  static constexpr float kIdentity = -kInfinity;
  VIVACE_INLINE Vec operator()(Vec a, Vec b) const { return Maximum(a, b); }
};

struct Smaller {
  static constexpr float kIdentity = kInfinity;
  VIVACE_INLINE Vec operator()(Vec a, Vec b) const { return Minimum(a, b); }
};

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
template <bool kCentred>
void LayerNorm(const float* x, int64_t rows, int64_t columns, const float* scale,
               const float* offset, float epsilon, float* y) {
  const auto size = static_cast<float>(columns);
  for (int64_t row = 0; row < rows; ++row, x += columns, y += columns) {
    const Vec mean = kCentred ? FoldRow<Plus>(x, columns) / size : Vec{};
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

void SquaredDeviations(const float* x, int64_t rows, int64_t columns, const float* means,
                       float* y) {
  ForEachVector(columns, [&](int64_t i, auto lanes) VIVACE_LAMBDA {
    const Vec mean = lanes.Load(means + i);
    Vec total = {};
    for (int64_t row = 0; row < rows; ++row) {
      const Vec centred = lanes.Load(x + row * columns + i) - mean;
      total += centred * centred;
    }
    lanes.Store(total, y + i);
  });
}

void Rescale(const float* x, int64_t rows, int64_t columns, const float* means,
             const float* factors, const float* offsets, float* y) {
  for (int64_t row = 0; row < rows; ++row, x += columns, y += columns) {
    ForEachVector(columns, [&](int64_t i, auto lanes) VIVACE_LAMBDA {
      const Vec centred = lanes.Load(x + i) - lanes.Load(means + i);
      const Vec offset = offsets ? lanes.Load(offsets + i) : Vec{};
      lanes.Store(MulAdd(centred, lanes.Load(factors + i), offset), y + i);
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
  if (op == Reduction::kMin) return ReduceWith<Smaller>(x, outer, count, inner, 1, y);
  ReduceWith<Plus>(x, outer, count, inner, op == Reduction::kMean ? count : 1, y);
}

// In each lane, the largest value so far, and where it first was.
struct Leaders {
  VIVACE_INLINE void Meet(Vec x, Vec place) {
    places = x > values ? place : places;
    values = x > values ? x : values;
  }

  Vec values;
  Vec places;
};

// For a row of a vector or more.
int64_t FindInRow(float sign, const float* x, int64_t count) {
  Vec first;
  for (int i = 0; i < kLanes; ++i) first[i] = static_cast<float>(i);
  Leaders leaders = {Splat(-FLT_MAX), {}};
  Vec place = first;
  for (int64_t i = 0; i + kLanes < count; i += kLanes, place += kLanes) {
    leaders.Meet(Load(x + i) * sign, place);
  }
  leaders.Meet(Load(x + count - kLanes) * sign, first + static_cast<float>(count - kLanes));
  const Vec largest = Splat(Fold(leaders.values, Larger())[0]);
  return static_cast<int64_t>(
      Fold(leaders.values == largest ? leaders.places : Splat(kInfinity), Smaller())[0]);
}

void FindLargest(float sign, const float* x, int64_t outer, int64_t count, int64_t inner,
                 int64_t* y) {
  for (int64_t o = 0; o < outer; ++o, x += count * inner, y += inner) {
    if (inner == 1 && count >= kLanes) {
      *y = FindInRow(sign, x, count);
      continue;
    }
    ForEachVector(inner, [&](int64_t j, auto lanes) VIVACE_LAMBDA {
      Leaders leaders = {Splat(-FLT_MAX), {}};
      Vec place = {};
      for (int64_t i = 0; i < count; ++i, place += 1) {
        leaders.Meet((inner == 1 ? Splat(x[i]) : lanes.Load(x + i * inner + j)) * sign, place);
      }
      for (int i = 0; i < std::min<int64_t>(kLanes, inner - j); ++i)
        y[j + i] = static_cast<int64_t>(leaders.places[i]);
    });
  }
}

constexpr ReductionLoops kLoops = {Softmax,           LogSoftmax, LayerNorm<true>, LayerNorm<false>,
                                   SquaredDeviations, Rescale,    Reduce,          FindLargest};

}  // namespace
VIVACE_SIMD_END

VIVACE_EXPORT_LOOPS(ReductionLoops)
