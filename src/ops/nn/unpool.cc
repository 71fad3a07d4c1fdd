#include "ops/nn/unpool.h"

#include <limits>

#include "ops/array/sequence.h"
#include "ops/array/shape.h"
#include "ops/common.h"
#include "ops/math/binary.h"
#include "ops/nn/pooling.h"
#include "ops/strided.h"

namespace vivace {
namespace {

struct MaxPoolWithTapsOp {
  static constexpr OpTraits kTraits = {.name = "MaxPoolWithTaps"};
  PoolOp pool;

  std::string Attributes() const { return pool.Attributes(); }

  void Infer(Inference& shapes) const {
    pool.Infer(shapes);
    Dims dims = shapes.dims(0);
    for (int axis = 0; axis < 2; ++axis) {
      dims[1 + axis] = pool.window.OutputSize(axis, dims[1 + axis], pool.taps[axis]);
    }
    shapes.Set(1, dims);
  }

  void Evaluate(Frame& frame) const {
    if (frame.output().size() == 0) return;
    const TensorView& x = frame.input(0);
    const int64_t channels = x.dim(3);
    const WindowWalk walk(pool.window, SpatialAxes(x.shape()), pool.taps);
    const Shape pixels = frame.output().shape().Sub(0, 3);
    auto* best = frame.out<float>(0);
    auto* best_taps = frame.out<int32_t>(1);
    std::fill_n(best, frame.output().size(), std::numeric_limits<float>::lowest());
    std::fill_n(best_taps, frame.output().size(), 0);
    Shape pixel = {0, 0, 0};
    do {
      const float* image = x.data<float>() + pixel[0] * SizeBetween(x.shape(), 1, 4);
      Shape tap = {0, 0};
      do {
        const int64_t place = walk.InputAt(pixel.From(1), tap);
        for (int64_t c = 0; c < channels && place >= 0; ++c) {
          if (!(image[place * channels + c] > best[c])) continue;
          best[c] = image[place * channels + c];
          best_taps[c] = static_cast<int32_t>(tap[0] * pool.taps[1] + tap[1]);
        }
      } while (NextIndex(tap, pool.taps));
      best += channels;
      best_taps += channels;
    } while (NextIndex(pixel, pixels));
  }

  static bool KeepsRowsApart(const Node& /*node*/) { return true; }
};

}  // namespace

Maxima MaxPoolWithTaps(Value x, const Shape& taps, const Window& window) {
  RequireDType(x, DType::kFloat32, "the picture");
  if (taps.size() != 2) Fail<InputError>("a window of {} does not fit a picture", taps);
  const Values results = EmitMany(MaxPoolWithTapsOp{{false, taps, window.Completed(2)}}, {x},
                                  {DType::kFloat32, DType::kInt32});
  return {results[0], results[1]};
}

Value Unpool(const Maxima& maxima, const Shape& taps) {
  // The result is built as (batch, height, taps down, width, taps across, channels).
  const auto spread = [](Value x) { return ExpandDims(ExpandDims(x, 2), 4); };
  const Value numbers = Iota(Scalar(static_cast<double>(ElementCount(taps)), DType::kInt32));
  const Value chosen = Equal(spread(maxima.taps), Reshape(numbers, {taps[0], 1, taps[1], 1}));
  const Value blocks = Select(chosen, spread(maxima.values), Scalar(0, maxima.values.dtype()));
  return Reshape(blocks, ShapeOf(maxima.values) * Ints({1, taps[0], taps[1], 1}));
}

}  // namespace vivace
