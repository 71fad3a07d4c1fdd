#include "kernels/elementwise/elementwise_loops.h"
#include "kernels/simd/functions.h"
#include "kernels/simd/shuffle.h"

VIVACE_SIMD_BEGIN
namespace {

template <Arithmetic kOp>
VIVACE_INLINE Vec Apply(Vec a, Vec b) {
  if constexpr (kOp == Arithmetic::kAdd) return a + b;
  if constexpr (kOp == Arithmetic::kSubtract) return a - b;
  if constexpr (kOp == Arithmetic::kMultiply) return a * b;
  if constexpr (kOp == Arithmetic::kDivide) return a / b;
  if constexpr (kOp == Arithmetic::kMinimum) return Minimum(a, b);
  if constexpr (kOp == Arithmetic::kMaximum) return Maximum(a, b);
  if constexpr (kOp == Arithmetic::kLeak) return MulAdd(AtMost(a, Vec{}), b, AtLeast(a, Vec{}));
  if constexpr (kOp == Arithmetic::kPower) return Pow(a, b);
  if constexpr (kOp == Arithmetic::kAtan2) return Atan2(a, b);
  if constexpr (kOp == Arithmetic::kEqual) return a == b ? Splat(1) : Vec{};
  if constexpr (kOp == Arithmetic::kNotEqual) return a != b ? Splat(1) : Vec{};
  if constexpr (kOp == Arithmetic::kLess) return a < b ? Splat(1) : Vec{};
  if constexpr (kOp == Arithmetic::kLessEqual) return a <= b ? Splat(1) : Vec{};
}

// The tests for broadcasting stay in the loop: they are always predicted, and memory sets its pace.
template <Arithmetic kOp>
void Binary(const MatrixView& a, const MatrixView& b, int64_t rows, int64_t columns, float low,
            float high, float* y) {
  const bool a_varies = a.column_stride != 0;
  const bool b_varies = b.column_stride != 0;
  for (int64_t row = 0; row < rows; ++row, y += columns) {
    const float* left = a.data + row * a.row_stride;
    const float* right = b.data + row * b.row_stride;
    const Vec first_left = Splat(*left);
    const Vec first_right = Splat(*right);
    ForEachVector(columns, [&](int64_t i, auto lanes) VIVACE_LAMBDA {
      const Vec result = Apply<kOp>(a_varies ? lanes.Load(left + i) : first_left,
                                    b_varies ? lanes.Load(right + i) : first_right);
      lanes.Store(Clamp(result, low, high), y + i);
    });
  }
}

ElementwiseLoops::Binary BinaryFor(Arithmetic op) {
  using enum Arithmetic;
  static constexpr ElementwiseLoops::Binary kByOp[] = {
      Binary<kAdd>,      Binary<kSubtract>, Binary<kMultiply>, Binary<kDivide>, Binary<kMinimum>,
      Binary<kMaximum>,  Binary<kLeak>,     Binary<kPower>,    Binary<kAtan2>,  Binary<kEqual>,
      Binary<kNotEqual>, Binary<kLess>,     Binary<kLessEqual>};
  return kByOp[static_cast<int>(op)];
}

void ScaleShift(const float* x, int64_t count, const float* scale, const float* shift,
                int64_t period, float low, float high, float* y) {
  for (; count > 0; count -= period, x += period, y += period) {
    ForEachVector(std::min(count, period), [&](int64_t i, auto lanes) VIVACE_LAMBDA {
      const Vec result = MulAdd(lanes.Load(x + i), lanes.Load(scale + i), lanes.Load(shift + i));
      lanes.Store(Clamp(result, low, high), y + i);
    });
  }
}

void Choose(const float* condition, const float* a, const float* b, int64_t count, float* y) {
  ForEachVector(count, [&](int64_t i, auto lanes) VIVACE_LAMBDA {
    const Vec if_true = lanes.Load(a + i);
    const Vec if_false = lanes.Load(b + i);
    lanes.Store(lanes.Load(condition + i) != 0 ? if_true : if_false, y + i);
  });
}

void Narrow(const double* x, int64_t count, float* y) {
  struct __attribute__((packed, may_alias)) Doubles {
    double __attribute__((vector_size(8 * kLanes))) value;
  };
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    Store(__builtin_convertvector(reinterpret_cast<const Doubles*>(x + i)->value, Vec), y + i);
  }
  for (; i < count; ++i) y[i] = static_cast<float>(x[i]);
}

constexpr ElementwiseLoops kLoops = {BinaryFor, ScaleShift, Choose, Narrow, Transpose};

}  // namespace
VIVACE_SIMD_END

VIVACE_EXPORT_LOOPS(ElementwiseLoops)
