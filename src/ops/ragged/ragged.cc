#include "ops/ragged/ragged.h"

#include <algorithm>

#include "ops/array/gather.h"
#include "ops/array/layout.h"
#include "ops/array/sequence.h"
#include "ops/array/slice.h"
#include "ops/common.h"
#include "ops/math/arithmetic.h"
#include "ops/math/binary.h"
#include "ops/math/reduce.h"
#include "ops/math/unary.h"

namespace vivace {
namespace {

Value AsPositions(Value x) { return EnsureShape(Cast(AsIndex(x), DType::kInt64), {kAnySize}); }
Value AsSize(Value x) { return EnsureShape(AsIndex(x), {}); }

std::span<const int64_t> SplitsOf(const TensorView& tensor, int64_t count) {
  const auto splits = tensor.values<const int64_t>();
  if (splits.empty() || splits.front() != 0 || splits.back() != count ||
      !std::is_sorted(splits.begin(), splits.end())) {
    Fail<InputError>("the row splits must rise from 0 to {}, the number of values", count);
  }
  return splits;
}

// Inputs: starts, steps, row splits, and the number of values.
struct RunningSumsOp {
  static constexpr OpTraits kTraits = {.name = "RunningSums", .shape_inputs = 0b1000};

  static void Infer(Inference& shapes) {
    const Dim rows = shapes.Expect(0, {Dim()}, "the starts")[0];
    shapes.Expect(1, {rows}, "the steps");
    shapes.Expect(2, {rows + 1}, "the row splits");
    shapes.Set(0, {shapes.contents(3)[0]});
  }

  static void Evaluate(Frame& frame) {
    const auto splits = SplitsOf(frame.input(2), frame.output().size());
    VisitNumber(frame.output().dtype(), [&]<typename T>(T) {
      for (size_t row = 0; row + 1 < splits.size(); ++row) {
        T next = frame.in<T>(0)[row];
        for (int64_t i = splits[row]; i < splits[row + 1]; ++i)
          frame.out<T>()[i] = std::exchange(next, arithmetic::Add(next, frame.in<T>(1)[row]));
      }
    });
  }
};

struct RowIdsOp {
  static constexpr OpTraits kTraits = {.name = "RowIds", .shape_inputs = 0b10};

  static void Infer(Inference& shapes) { shapes.Set(0, shapes.contents(1)); }

  static void Evaluate(Frame& frame) {
    const auto splits = SplitsOf(frame.input(0), frame.output().size());
    auto* ids = frame.out<int64_t>();
    for (size_t row = 1; row < splits.size(); ++row) {
      std::fill(ids + splits[row - 1], ids + splits[row], row - 1);
    }
  }
};

struct RepeatedPositionsOp {
  static constexpr OpTraits kTraits = {.name = "RepeatedPositions", .sized_by_data = true};

  static void Infer(Inference& shapes) { shapes.Set(0, {Dim()}); }

  static void Evaluate(Frame& frame) {
    const TensorView& counts = frame.input(0);
    const auto count = [&](int64_t i) { return std::max<int64_t>(IndexAt(counts, i), 0); };
    Dim total = 0;
    for (int64_t i = 0; i < counts.size(); ++i) total = total + count(i);
    auto* out = frame.Allocate(0, {total.value()}).data<int64_t>();
    for (int64_t i = 0; i < counts.size(); ++i) out = std::fill_n(out, count(i), i);
  }
};

struct PadRowsOp {
  enum { kValues, kSplits, kRows, kWidth, kFill };
  static constexpr OpTraits kTraits = {.name = "PadRows", .shape_inputs = 1 << kRows | 1 << kWidth};

  static void Infer(Inference& shapes) {
    const Dims values = shapes.dims(kValues);
    const Dims fill = shapes.dims(kFill);
    if (fill.size() >= values.size() || !Unify(fill, values.From(values.size() - fill.size()))) {
      Fail<InputError>("values of shape {} cannot be padded with shape {}", values, fill);
    }
    Dims result = {shapes.contents(kRows)[0], shapes.contents(kWidth)[0]};
    result.Append(values.From(1));
    shapes.Set(0, result);
  }

  static void Evaluate(Frame& frame) {
    const TensorView& out = frame.output();
    const TensorView& fill = frame.input(kFill);
    const auto splits = SplitsOf(frame.input(kSplits), frame.input(kValues).dim(0));
    if (out.size() == 0) return;
    const int64_t item = SizeBetween(out.shape(), 2, out.rank());
    VisitBySize(out.dtype(), [&]<typename T>(T) {
      const auto* values = reinterpret_cast<const T*>(frame.input(kValues).bytes());
      const auto* padding = reinterpret_cast<const T*>(fill.bytes());
      for (int64_t row = 0; row < out.dim(0); ++row) {
        T* next = reinterpret_cast<T*>(out.bytes()) + row * out.dim(1) * item;
        T* const end = next + out.dim(1) * item;
        if (row + 1 < std::ssize(splits)) {
          const int64_t length = std::min(splits[row + 1] - splits[row], out.dim(1));
          next = std::copy_n(values + splits[row] * item, length * item, next);
        }
        if (fill.size() == 1) next = std::fill_n(next, end - next, *padding);
        while (next != end) next = std::copy_n(padding, fill.size(), next);
      }
    });
  }
};

}  // namespace

Value RowLengths(Value splits) {
  splits = AsPositions(splits);
  return Slice(splits, 0, 1) - Slice(splits, 0, 0, -1);
}

Value LongestRow(Value splits) {
  return Maximum(Reduce(ReduceFn::kMax, RowLengths(splits), {0}), Int(0));
}

Value SplitsOfLengths(Value lengths) {
  return Concat({Ints({0}), Scan(ReduceFn::kSum, AsPositions(lengths), 0)}, 0);
}

Value RowIds(Value splits, Value count) {
  return Emit(RowIdsOp{}, {AsPositions(splits), AsSize(count)}, DType::kInt64);
}

Value RepeatedPositions(Value counts) {
  return Emit(RepeatedPositionsOp{}, {AsIndex(counts)}, DType::kInt64);
}

RaggedRows Runs(Value starts, Value lengths) {
  const Value splits = SplitsOfLengths(lengths);
  const Value count = At(splits, 0, -1);
  const Value offsets = AsPositions(starts) - Slice(splits, 0, 0, -1);
  return {Gather(offsets, RowIds(splits, count)) + Iota(count), splits};
}

Value RunningSums(Value starts, Value steps, Value splits) {
  RequireSameDType(starts, steps);
  splits = AsPositions(splits);
  const Values inputs = {Widened(starts), Widened(steps), splits, At(splits, 0, -1)};
  return Cast(Emit(RunningSumsOp{}, inputs, inputs[0].dtype()), starts.dtype());
}

Value PadRows(Value values, Value splits, Value rows, Value width, Value fill) {
  RequireSameDType(values, fill);
  return Emit(PadRowsOp{}, {values, AsPositions(splits), AsSize(rows), AsSize(width), fill},
              values.dtype());
}

}  // namespace vivace
