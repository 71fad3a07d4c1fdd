#include "ops/math/reduce.h"

#include "ops/array/shape.h"
#include "ops/common.h"
#include "ops/math/binary.h"
#include "ops/math/reducer.h"
#include "ops/math/unary.h"
#include "ops/strided.h"

namespace vivace {
namespace {

// Calls `visit(line, start)` for each line of elements along the axis, in the order of the result.
template <typename F>
void ForEachLine(const AroundAxis& around, F visit) {
  for (int64_t outer = 0; around.inner > 0 && outer < around.outer; ++outer) {
    for (int64_t inner = 0; inner < around.inner; ++inner) {
      visit(outer * around.inner + inner, outer * around.length * around.inner + inner);
    }
  }
}

struct ScanOp : ScanOptions {
  static constexpr OpTraits kTraits = {.name = "Scan"};
  ReduceFn fn;
  int axis;

  std::string Attributes() const {
    return fmt::format("{}, {}, exclusive={}, reverse={}", NameOf(fn), axis, exclusive, reverse);
  }
  bool KeepsRowsApart(const Node& node) const { return WorksWithinRows(node, axis); }

  void Infer(Inference& shapes) const {
    ResolveAxis(axis, shapes.dims(0).size());
    shapes.Set(0, shapes.dims(0));
  }

  void Evaluate(Frame& frame) const {
    if (frame.output().size() == 0) return;
    const AroundAxis around(frame.input(0).shape(), ResolveAxis(axis, frame.input(0).rank()));
    VisitNumber(frame.input(0).dtype(), [&]<typename T>(T) {
      const Reducer<T> reducer{fn};
      ForEachLine(around, [&](int64_t /*line*/, int64_t start) {
        auto total = reducer.Start();
        for (int64_t i = 0; i < around.length; ++i) {
          const int64_t at = start + (reverse ? around.length - 1 - i : i) * around.inner;
          const auto before = std::exchange(total, reducer.Fold(total, frame.in<T>(0)[at]));
          frame.out<T>()[at] = static_cast<T>(exclusive ? before : total);
        }
      });
    });
  }
};

}  // namespace

std::string_view NameOf(ReduceFn fn) {
  constexpr std::string_view kNames[] = {"sum", "mean", "product", "min", "max"};
  return kNames[static_cast<size_t>(fn)];
}

std::string ReduceOp::Attributes() const {
  return fmt::format("{}, {}{}", NameOf(fn), axes, keep_axes ? ", keep" : "");
}

void ReduceOp::Infer(Inference& shapes) const {
  const Dims dims = shapes.dims(0);
  const PerAxis<bool> reduced = MarkAxes(axes, dims.size());
  Dims result;
  for (int axis = 0; axis < dims.size(); ++axis) {
    if (!reduced[axis] || keep_axes) result.push_back(reduced[axis] ? 1 : dims[axis]);
  }
  shapes.Set(0, result);
}

void ReduceOp::Evaluate(Frame& frame) const {
  const TensorView& x = frame.input(0);
  const int64_t size = frame.output().size();
  Shape kept = x.shape();
  for (const int64_t axis : axes) kept[ResolveAxis(axis, x.rank())] = 1;
  VisitNumber(x.dtype(), [&]<typename T>(T) {
    const Reducer<T> reducer{fn};
    auto* totals = frame.Scratch<typename Reducer<T>::Total>(size);
    std::fill_n(totals, size, reducer.Start());
    ForEachRun(x.shape(), {DenseStrides(x.shape()), BroadcastStrides(kept, x.rank())},
               [&](const Run& run) {
                 const T* values = x.data<T>() + run.start[0];
                 for (int64_t i = 0; i < run.count; ++i) {
                   auto& total = totals[run.start[1] + i * run.step[1]];
                   total = reducer.Fold(total, values[i]);
                 }
               });
    const int64_t count = size > 0 ? x.size() / size : 0;
    for (int64_t i = 0; i < size; ++i) frame.out<T>()[i] = reducer.Finish(totals[i], count);
  });
}

Dims ReduceOp::Contents(const Inference& shapes) const {
  return {fn == ReduceFn::kProduct ? Product(shapes.contents(0)) : Dim()};
}

bool ReduceOp::KeepsRowsApart(const Node& node) const {
  return !MarkAxes(axes, node.input(0).rank())[0];
}

Value Reduce(ReduceFn fn, Value x, const Shape& axes, bool keep_axes) {
  if (axes.empty()) return x;
  const Value wide = Widened(x);
  Value result = Emit(ReduceOp{fn, axes, keep_axes}, {wide}, wide.dtype());
  // The extreme of nothing is the wide type's, which a cast would wrap rather than saturate.
  if (!IsFloat(x.dtype()) && wide != x && fn >= ReduceFn::kMin) {
    const bool is_signed = x.dtype() == DType::kInt8 || x.dtype() == DType::kInt16;
    const double count = std::ldexp(1, 8 * static_cast<int>(SizeOf(x.dtype())));
    const double lowest = is_signed ? -count / 2 : 0;
    result = fn == ReduceFn::kMin ? Minimum(result, Scalar(lowest + count - 1, wide.dtype()))
                                  : Maximum(result, Scalar(lowest, wide.dtype()));
  }
  return Cast(result, x.dtype());
}

Value ReduceAll(ReduceFn fn, Value x, bool keep_axes) {
  if (!x.ranked() && !keep_axes) return Reduce(fn, Reshape(x, {-1}), {0});
  Shape axes;
  for (int axis = 0; axis < x.rank(); ++axis) axes.push_back(axis);
  return Reduce(fn, x, axes, keep_axes);
}

std::string ArgReduceOp::Attributes() const {
  return fmt::format("{}, {}", largest ? "max" : "min", axis);
}

bool ArgReduceOp::KeepsRowsApart(const Node& node) const { return WorksWithinRows(node, axis); }

void ArgReduceOp::Infer(Inference& shapes) const {
  Dims dims = shapes.dims(0);
  const int along = ResolveAxis(axis, dims.size());
  if (dims[along] == 0) Fail<InputError>("axis {} of shape {} is empty", axis, dims);
  dims.Erase(along);
  shapes.Set(0, dims);
}

void ArgReduceOp::Evaluate(Frame& frame) const {
  const AroundAxis around(frame.input(0).shape(), ResolveAxis(axis, frame.input(0).rank()));
  VisitNumber(frame.input(0).dtype(), [&]<typename T>(T) {
    ForEachLine(around, [&](int64_t line, int64_t start) {
      // As in TensorFlow, NaN is never chosen over a number.
      const T* x = frame.in<T>(0) + start;
      T best = largest ? std::numeric_limits<T>::lowest() : std::numeric_limits<T>::max();
      int64_t position = 0;
      for (int64_t i = 0; i < around.length; ++i) {
        const T value = x[i * around.inner];
        if (largest ? value > best : value < best) {
          best = value;
          position = i;
        }
      }
      frame.out<int64_t>()[line] = position;
    });
  });
}

Value ArgMax(Value x, int axis) {
  return Emit(ArgReduceOp{true, axis}, {Widened(x)}, DType::kInt64);
}

Value ArgMin(Value x, int axis) {
  return Emit(ArgReduceOp{false, axis}, {Widened(x)}, DType::kInt64);
}

Value Scan(ReduceFn fn, Value x, int axis, const ScanOptions& options) {
  const Value wide = Widened(x);
  return Cast(Emit(ScanOp{options, fn, axis}, {wide}, wide.dtype()), x.dtype());
}

}  // namespace vivace
