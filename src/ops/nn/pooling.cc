#include "ops/nn/pooling.h"

#include "ops/common.h"
#include "ops/math/reducer.h"
#include "ops/math/unary.h"
#include "ops/strided.h"

namespace vivace {
namespace {

Value Pool(bool average, Value x, const Shape& taps, const Window& window) {
  const Value wide = average ? WidenedFloat(x) : Widened(x);
  return Cast(Emit(PoolOp{average, taps, window.Completed(taps.size())}, {wide}, wide.dtype()),
              x.dtype());
}

}  // namespace

std::string PoolOp::Attributes() const {
  return fmt::format("{}, {}, {}", average ? "average" : "max", taps, ToString(window));
}

void PoolOp::Infer(Inference& shapes) const {
  Dims dims = shapes.Expect(0, Dims::Filled(taps.size() + 2, Dim()), "the input");
  ElementCount(taps);
  for (int axis = 0; axis < taps.size(); ++axis) {
    dims[1 + axis] = window.OutputSize(axis, dims[1 + axis], taps[axis]);
  }
  shapes.Set(0, dims);
}

void PoolOp::Evaluate(Frame& frame) const {
  const TensorView& x = frame.input(0);
  const TensorView& y = frame.output();
  if (y.size() == 0) return;
  const int64_t channels = y.dim(-1);
  const int64_t image_size = x.size() / x.dim(0);
  const WindowWalk walk(window, SpatialAxes(x.shape()), taps);
  VisitNumber(x.dtype(), [&]<typename T>(T) {
    const Reducer<T> reducer{average ? ReduceFn::kMean : ReduceFn::kMax};
    auto* totals = frame.Scratch<typename Reducer<T>::Total>(channels);
    const Shape pixels = y.shape().Sub(0, y.rank() - 1);
    Shape pixel = Shape::Filled(pixels.size(), 0);
    T* out = y.data<T>();
    do {
      std::fill_n(totals, channels, reducer.Start());
      int64_t count = 0;
      Shape tap = Shape::Filled(taps.size(), 0);
      do {
        const int64_t place = walk.InputAt(pixel.From(1), tap);
        if (place < 0) continue;
        const T* values = x.data<T>() + pixel[0] * image_size + place * channels;
        for (int64_t c = 0; c < channels; ++c) totals[c] = reducer.Fold(totals[c], values[c]);
        ++count;
      } while (NextIndex(tap, taps));
      for (int64_t c = 0; c < channels; ++c) *out++ = reducer.Finish(totals[c], count);
    } while (NextIndex(pixel, pixels));
  });
}

Value MaxPool(Value x, const Shape& taps, const Window& window) {
  return Pool(false, x, taps, window);
}

Value AveragePool(Value x, const Shape& taps, const Window& window) {
  return Pool(true, x, taps, window);
}

}  // namespace vivace
