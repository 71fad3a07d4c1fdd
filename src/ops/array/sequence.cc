#include "ops/array/sequence.h"

#include <cmath>

#include "graph/infer.h"
#include "ops/array/shape.h"
#include "ops/common.h"
#include "ops/math/arithmetic.h"
#include "ops/math/binary.h"
#include "ops/math/unary.h"

namespace vivace {
namespace {

[[noreturn]] void ThrowBadRange(double start, double limit, double step) {
  Fail<InputError>("there is no range from {} to {} in steps of {}", start, limit, step);
}

// Its length follows from its inputs' contents, so a range over a size is planned like any tensor.
struct IntegerRangeOp {
  static constexpr OpTraits kTraits = {.name = "Range", .shape_inputs = 0b111};

  static void Infer(Inference& shapes) {
    for (int i = 0; i < 3; ++i) shapes.Expect(i, {}, "a bound of a range");
    if (!shapes.ranked(0) || !shapes.ranked(1) || !shapes.ranked(2)) return shapes.Set(0, {Dim()});
    const Dim start = shapes.contents(0)[0];
    const Dim limit = shapes.contents(1)[0];
    const Dim step = shapes.contents(2)[0];
    const Dim span = limit - start;
    if (!span.known() || !step.known()) return shapes.Set(0, {step == 1 ? span : Dim()});
    if (step == 0 || (span != 0 && (span.value() < 0) != (step.value() < 0))) {
      Fail<InputError>("there is no range from {} to {} in steps of {}", start, limit, step);
    }
    shapes.Set(0, {span == 0 ? 0 : 1 + (std::abs(span.value()) - 1) / std::abs(step.value())});
  }

  static void Evaluate(Frame& frame) {
    Visit<int32_t, int64_t>(frame.output().dtype(), [&]<typename T>(T) {
      T next = *frame.in<T>(0);
      for (T& element : frame.output().values<T>()) {
        element = std::exchange(next, arithmetic::Add(next, *frame.in<T>(2)));
      }
    });
  }
};

struct FloatRangeOp {
  static constexpr OpTraits kTraits = {.name = "FloatRange", .sized_by_data = true};

  static void Infer(Inference& shapes) {
    for (int i = 0; i < 3; ++i) shapes.Expect(i, {}, "a bound of a range");
    shapes.Set(0, {Dim()});
  }

  static void Evaluate(Frame& frame) {
    VisitFloat(frame.output().dtype(), [&]<typename T>(T) {
      const T start = *frame.in<T>(0);
      const T limit = *frame.in<T>(1);
      const T step = *frame.in<T>(2);
      const T steps = (limit - start) / step;
      if (!(steps >= 0 && steps < T{0x1p48})) ThrowBadRange(start, limit, step);
      const auto count = static_cast<int64_t>(std::ceil(steps));
      T* out = frame.Allocate(0, {count}).data<T>();
      for (int64_t i = 0; i < count; ++i) out[i] = start + static_cast<T>(i) * step;
    });
  }
};

}  // namespace

Value Range(Value start, Value limit, Value step) {
  RequireSameDType(start, limit);
  RequireSameDType(start, step);
  const Values bounds = {Widened(start), Widened(limit), Widened(step)};
  const DType wide = bounds[0].dtype();
  return Cast(
      IsFloat(wide) ? Emit(FloatRangeOp{}, bounds, wide) : Emit(IntegerRangeOp{}, bounds, wide),
      start.dtype());
}

Value Iota(Value count) { return Range(Scalar(0, count.dtype()), count, Scalar(1, count.dtype())); }

Value CountOfIota(Value x) {
  const Node& node = x.node();
  const auto is = [&](int input, int64_t number) {
    return KnownContents(node.input(input)) == Dims{number};
  };
  return node.As<IntegerRangeOp>() && is(0, 0) && is(2, 1) ? node.input(1) : Value();
}

Value OneHot(Value indices, Value depth) {
  indices = AsIndex(indices);
  return Equal(ExpandDims(indices, -1), Iota(Cast(AsIndex(depth), indices.dtype())));
}

}  // namespace vivace
