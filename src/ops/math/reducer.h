#pragma once

#include <limits>

#include "ops/math/arithmetic.h"
#include "ops/math/reduce.h"

namespace vivace {

// How a ReduceFn folds elements of type T, for reference loops. Floats are folded as doubles.
template <typename T>
struct Reducer {
  using Total = std::conditional_t<std::is_floating_point_v<T>, double, T>;
  ReduceFn fn;

  Total Start() const {
    using Limits = std::numeric_limits<Total>;
    if (fn == ReduceFn::kMin) return Limits::has_infinity ? Limits::infinity() : Limits::max();
    if (fn == ReduceFn::kMax) return Limits::has_infinity ? -Limits::infinity() : Limits::min();
    return fn == ReduceFn::kProduct ? 1 : 0;
  }

  Total Fold(Total total, Total x) const {
    if (fn <= ReduceFn::kMean) return arithmetic::Add(total, x);
    if (fn == ReduceFn::kProduct) return arithmetic::Mul(total, x);
    return fn == ReduceFn::kMin ? arithmetic::Min(total, x) : arithmetic::Max(total, x);
  }

  T Finish(Total total, int64_t count) const {
    if (fn != ReduceFn::kMean || (std::is_integral_v<T> && count == 0))
      return static_cast<T>(total);
    return static_cast<T>(total / count);
  }
};

}  // namespace vivace
