#include "ops/quantized/integer.h"

#include <algorithm>
#include <cmath>

#include "ops/common.h"
#include "ops/nn/pooling.h"
#include "ops/strided.h"

namespace vivace {
namespace {

double RealAt(const TensorView& x, int64_t i, const OperandScale& operand) {
  return double{operand.scale} * (ByteAt(x, i) - operand.zero);
}

}  // namespace

int ResultScale::operator()(double real) const {
  return static_cast<int>(std::clamp<double>(std::nearbyint(real / scale) + zero, low, high));
}

std::string ToString(const OperandScale& operand) {
  return fmt::format("({}, {})", operand.scale, operand.zero);
}

std::string ToString(const ResultScale& result) {
  return fmt::format("to {} ({}, {}) in [{}, {}]", result.dtype, result.scale, result.zero,
                     result.low, result.high);
}

std::string QuantizedBinaryOp::Attributes() const {
  return fmt::format("{}, {}, {}, {}", BinaryOp{fn}.Attributes(), ToString(a), ToString(b),
                     ToString(result));
}

void QuantizedBinaryOp::Evaluate(Frame& frame) const {
  const TensorView& y = frame.output();
  const auto strides = [&](int input) {
    return BroadcastStrides(frame.input(input).shape(), y.rank());
  };
  int64_t next = 0;
  ForEachRun(y.shape(), {strides(0), strides(1)}, [&](const Run& run) {
    for (int64_t i = 0; i < run.count; ++i) {
      const double left = RealAt(frame.input(0), run.start[0] + i * run.step[0], a);
      const double right = RealAt(frame.input(1), run.start[1] + i * run.step[1], b);
      const double sum = fn == BinaryFn::kSub ? left - right : left + right;
      SetByte(y, next++, result(fn == BinaryFn::kMul ? left * right : sum));
    }
  });
}

void TableOp::Infer(Inference& shapes) {
  shapes.Expect(1, {256}, "the table");
  ElementwiseOp::Infer(shapes);
}

void TableOp::Evaluate(Frame& frame) {
  for (int64_t i = 0; i < frame.output().size(); ++i) {
    SetByte(frame.output(), i, ByteAt(frame.input(1), ByteAt(frame.input(0), i) & 0xff));
  }
}

std::string QuantizedPoolOp::Attributes() const {
  const std::string pool = PoolOp{average, taps, window}.Attributes();
  return average ? fmt::format("{}, {}, {}", pool, ToString(x), ToString(result)) : pool;
}

void QuantizedPoolOp::Infer(Inference& shapes) const {
  if (!taps.empty()) return PoolOp{average, taps, window}.Infer(shapes);
  Dims dims = shapes.Ranked(0, window.strides.size() + 2, "the input");
  std::fill(dims.begin() + 1, dims.end() - 1, Dim(1));
  shapes.Set(0, dims);
}

void QuantizedPoolOp::Evaluate(Frame& frame) const {
  const TensorView& input = frame.input(0);
  const TensorView& y = frame.output();
  const Shape sizes = TapsOver(input.shape());
  const WindowWalk walk(window, SpatialAxes(input.shape()), sizes);
  Shape index = Shape::Filled(y.rank(), 0);
  for (int64_t i = 0; i < y.size(); ++i, NextIndex(index, y.shape())) {
    double sum = 0;
    int64_t count = 0;
    int most = result.low;
    Shape tap = Shape::Filled(sizes.size(), 0);
    for (bool more = input.size() > 0; more; more = NextIndex(tap, sizes)) {
      const int64_t place = walk.InputAt(index.From(1), tap);
      if (place < 0) continue;
      const int64_t at = index[0] * (input.size() / y.dim(0)) + place * y.dim(-1) + index.back();
      sum += RealAt(input, at, x);
      most = std::max(most, ByteAt(input, at));
      ++count;
    }
    SetByte(y, i, average ? result(sum / static_cast<double>(std::max<int64_t>(count, 1))) : most);
  }
}

std::string QuantizedResizeOp::Attributes() const {
  return fmt::format("{}, {}", resize.Attributes(), ToString(result));
}

void QuantizedResizeOp::Evaluate(Frame& frame) const {
  const TensorView& x = frame.input(0);
  const TensorView& y = frame.output();
  if (y.size() == 0) return;
  const AroundAxis around(x.shape(), ResolveAxis(resize.axis, x.rank()));
  const int64_t size = y.dim(resize.axis);
  const Resampler resampler(resize.sampling, around.length, size);
  Tap* room = frame.Scratch<Tap>(resampler.most_taps());
  for (int64_t line = 0; line < around.outer * size; ++line) {
    const std::span<const Tap> taps = resampler.TapsAt(line % size, room);
    const float* lines = x.data<float>() + line / size * around.length * around.inner;
    for (int64_t i = 0; i < around.inner; ++i) {
      double sum = 0;
      for (const Tap& tap : taps) sum += double{tap.weight} * lines[tap.index * around.inner + i];
      SetByte(y, line * around.inner + i, result(sum));
    }
  }
}

void QuantizedArgMaxOp::Infer(Inference& shapes) {
  const Dims dims = shapes.dims(0);
  shapes.Set(0, dims.Sub(0, dims.size() - 1));
}

void QuantizedArgMaxOp::Evaluate(Frame& frame) {
  const TensorView& x = frame.input(0);
  const int64_t columns = x.dim(-1);
  for (int64_t row = 0; row < frame.output().size(); ++row) {
    int64_t best = 0;
    for (int64_t i = 1; i < columns; ++i) {
      if (ByteAt(x, row * columns + i) > ByteAt(x, row * columns + best)) best = i;
    }
    frame.out<int64_t>()[row] = best;
  }
}

bool QuantizedArgMaxOp::KeepsRowsApart(const Node& node) { return WorksWithinRows(node, -1); }

}  // namespace vivace
