#include "ops/nn/convolution.h"

#include <algorithm>

#include "ops/array/layout.h"
#include "ops/array/shape.h"
#include "ops/array/slice.h"
#include "ops/common.h"
#include "ops/math/unary.h"
#include "ops/strided.h"

namespace vivace {
namespace {

// Adds what one input pixel gives one output pixel through one tap of the filter.
template <typename T>
void AddTap(const T* pixel, const T* weights, int64_t groups, int64_t depth, int64_t outputs,
            double* totals) {
  const int64_t width = outputs / groups;
  for (int64_t group = 0; group < groups; ++group) {
    for (int64_t k = 0; k < depth; ++k) {
      const double factor = pixel[group * depth + k];
      const T* row = weights + k * outputs;
      for (int64_t j = group * width; j < (group + 1) * width; ++j) totals[j] += factor * row[j];
    }
  }
}

template <typename T>
void ConvolveImage(const ConvolutionOp& op, Frame& frame, int64_t image) {
  const TensorView& x = frame.input(op.kX);
  const TensorView& filter = frame.input(op.kWeights);
  const TensorView& y = frame.output();
  const Shape taps = filter.shape().Sub(0, filter.rank() - 2);
  const int64_t depth = filter.dim(-2);
  const int64_t outputs = y.dim(-1);
  const int64_t count = y.size() / y.dim(0);
  auto* totals = frame.Scratch<double>(count);
  std::fill_n(totals, count, 0);

  // A transposed convolution walks the same pairs of pixels, with input and output swapped.
  const Shape narrow = SpatialAxes((op.transposed ? x : y).shape());
  const WindowWalk walk(op.window, SpatialAxes((op.transposed ? y : x).shape()), taps);
  const T* pixels = x.data<T>() + image * (x.size() / x.dim(0));
  Shape position = Shape::Filled(taps.size(), 0);
  for (int64_t place = 0; x.size() > 0 && place < ElementCount(narrow); ++place) {
    Shape tap = Shape::Filled(taps.size(), 0);
    const T* weights = filter.data<T>();
    do {
      if (const int64_t wide = walk.InputAt(position, tap); wide >= 0) {
        AddTap(pixels + (op.transposed ? place : wide) * x.dim(-1), weights, x.dim(-1) / depth,
               depth, outputs, totals + (op.transposed ? wide : place) * outputs);
      }
      weights += depth * outputs;
    } while (NextIndex(tap, taps));
    NextIndex(position, narrow);
  }
  std::copy_n(totals, count, y.data<T>() + image * count);
}

void CheckChannels(const Dims& x, const Dims& filter, bool grouped) {
  const Dim depth = filter[filter.size() - 2];
  if (!depth.known() || !x.back().known()) return;
  const int64_t groups =
      grouped && depth != 0 ? std::max<int64_t>(x.back().value() / depth.value(), 1) : 1;
  if (depth * groups != x.back() || Differ(filter.back() / groups * groups, filter.back())) {
    Fail<InputError>("a filter of shape {} does not fit an input of shape {}", filter, x);
  }
}

Value EmitConvolution(Value x, Value filter, Value sizes, const Window& window) {
  RequireSameDType(x, filter);
  const Values inputs = {WidenedFloat(x), Widened(filter), Value(), Value(), sizes};
  const ConvolutionOp op{{}, window.Completed(filter.rank() - 2), static_cast<bool>(sizes)};
  return Cast(Emit(op, inputs, inputs[0].dtype()), x.dtype());
}

}  // namespace

Dims InferConvolvedSizes(const Inference& shapes, const Window& window, const Dims& x,
                         const Dims& taps, std::optional<int> sizes_input) {
  const int axes = window.strides.size();
  Dims sizes;
  if (sizes_input) {
    shapes.Expect(*sizes_input, {axes}, "the list of output sizes");
    sizes = shapes.contents(*sizes_input);
  }
  for (int axis = 0; axis < axes; ++axis) {
    if (!sizes_input) {
      sizes.push_back(window.OutputSize(axis, x[1 + axis], taps[axis]));
    } else if (Differ(window.OutputSize(axis, sizes[axis], taps[axis]), x[1 + axis])) {
      Fail<InputError>("an input of shape {} cannot give an output of size {}", x, sizes);
    }
  }
  return sizes;
}

std::string ConvolutionOp::Attributes() const {
  return fmt::format("{}{}, {}", transposed ? "transposed, " : "", ToString(window),
                     ToString(activation));
}

void ConvolutionOp::Infer(Inference& shapes) const {
  const int axes = window.strides.size();
  const Dims x = shapes.Expect(kX, Dims::Filled(axes + 2, Dim()), "the input");
  const Dims filter = shapes.Ranked(kWeights, axes + 2, "the filter");
  CheckChannels(x, filter, !transposed);
  Dims result = {x[0]};
  result.Append(InferConvolvedSizes(shapes, window, x, filter,
                                    transposed ? std::optional(kSizes) : std::nullopt));
  result.push_back(filter.back());
  InferResult(shapes, result);
}

void ConvolutionOp::Evaluate(Frame& frame) const {
  if (frame.output().size() == 0) return;
  VisitFloat(frame.output().dtype(), [&]<typename T>(T) {
    for (int64_t image = 0; image < frame.output().dim(0); ++image)
      ConvolveImage<T>(*this, frame, image);
  });
  Finish(frame);
}

Value Convolve(Value x, Value filter, const Window& window) {
  return EmitConvolution(x, filter, Value(), window);
}

Value ConvolveDepthwise(Value x, Value filter, const Window& window) {
  Shape input = Shape::Filled(filter.rank(), kAnySize);
  input.back() = filter.size(-2);
  const Value grouped = Reshape(filter, {Slice(ShapeOf(filter), 0, 0, -2), 1, -1});
  return Convolve(EnsureShape(x, input), grouped, window);
}

Value ConvolveTransposed(Value x, Value filter, Value sizes, const Window& window) {
  return EmitConvolution(x, MoveAxis(filter, -1, -2), AsIndex(sizes), window);
}

}  // namespace vivace
