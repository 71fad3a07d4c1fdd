#include "import/keras/layers/convolution.h"

#include <algorithm>

#include "import/keras/layers/common.h"
#include "ops/nn/convolution.h"

namespace vivace::keras {

Window PaddedToSameSize(const Layer& layer, Window window, const Shape& taps) {
  window = window.Completed(taps.size());
  window.same = !layer.version().theano;
  // Theano pads alike whatever the stride, and puts more of it in front.
  for (int axis = 0; layer.version().theano && axis < taps.size(); ++axis) {
    const int64_t span = window.Span(axis, taps[axis]).value();
    const int64_t of_pool = span - (span > 2 && span % 2 == 1 ? 2 : 1);
    window.before[axis] = layer.Option("pool_size").is_none() ? span / 2 : of_pool;
    window.after[axis] = span - 1 - window.before[axis];
  }
  return window;
}

Window WindowOf(const Layer& layer, const Shape& taps) {
  const int axes = taps.size();
  const auto counts = [&](const char* key) {
    return layer.Option(key).is_none() ? Shape::Filled(axes, 1) : layer.Counts(key, axes);
  };
  const std::string padding = layer.Option("padding", "valid");
  Window window{counts("strides"), counts("dilation_rate")};
  if (padding == "same") return PaddedToSameSize(layer, window, taps);
  if (padding == "causal" && axes == 1) {
    window.before = {window.dilations[0] * (taps[0] - 1)};
  } else if (padding == "full") {  // Of Theano.
    for (int axis = 0; axis < axes; ++axis)
      window.before.push_back(window.dilations[axis] * (taps[axis] - 1));
    window.after = window.before;
  } else if (padding != "valid") {
    Fail<UnsupportedError>("padding {} is not computed", Quote(padding));
  }
  return window;
}

Value KernelOf(const Layer& layer, std::string_view name, const Shape& taps, Dim inputs,
               Dim outputs) {
  Dims dims = ToDims(taps);
  dims.Append({inputs, outputs});
  Value kernel = layer.Weight(name, dims);
  // Theano convolves, where TensorFlow correlates.
  for (int axis = 0; layer.version().theano && axis < taps.size(); ++axis)
    kernel = Reverse(kernel, axis);
  return kernel;
}

namespace {

Value Standard(Layer& layer, Value x, const Shape& taps) {
  const int64_t groups = layer.Option("groups").is_none() ? 1 : layer.Count("groups");
  const Value kernel = KernelOf(layer, "kernel", taps, x.dim(-1) / groups, layer.Count("filters"));
  return Convolve(x, kernel, WindowOf(layer, taps));
}

Value Depthwise(Layer& layer, Value x, const Shape& taps) {
  // Keras flips this kernel for Theano by itself.
  Dims dims = ToDims(taps);
  dims.Append({x.dim(-1), layer.Option("depth_multiplier", 1)});
  return ConvolveDepthwise(x, layer.Weight("kernel", dims), WindowOf(layer, taps));
}

Value Separable(Layer& layer, Value x, const Shape& taps) {
  const Value y = Depthwise(layer, x, taps);
  const Shape point = Shape::Filled(taps.size(), 1);
  return Convolve(y, KernelOf(layer, "pointwise_kernel", point, y.dim(-1), layer.Count("filters")),
                  {});
}

Value Transposed(Layer& layer, Value x, const Shape& taps) {
  const Window window = WindowOf(layer, taps);
  const bool same = layer.Option("padding") == "same";
  const Object output_padding = layer.Option("output_padding");
  std::vector<Size> sizes;
  for (int axis = 0; axis < taps.size(); ++axis) {
    const int64_t stride = window.strides[axis];
    const int64_t span = window.Span(axis, taps[axis]).value();
    int64_t last_step = same ? stride : std::max(span, stride);  // What the last input adds.
    if (!output_padding.is_none()) {
      const std::vector<int64_t> extra = output_padding.AsInts();
      if (extra.empty()) Fail<FormatError>("output_padding is empty");
      last_step = (Dim(same ? span % 2 : span) + extra[axis % extra.size()]).value();
    }
    sizes.emplace_back((SizeOf(x, axis + 1) - Int(1)) * Int(stride) + Int(last_step));
  }
  if (!layer.version().AtLeast(2)) {
    const Shape given = layer.Counts("output_size", taps.size());
    sizes.assign(given.begin(), given.end());
  }
  const Value kernel = KernelOf(layer, "kernel", taps, layer.Count("filters"), x.dim(-1));
  return ConvolveTransposed(x, kernel, MakeShape(sizes), window);
}

template <Value (*kConvolve)(Layer&, Value, const Shape&), int kAxes>
Value Conv(Layer& layer, Value x) {
  // Any further axes at the front are part of the batch.
  const int extra = x.rank() - (kAxes + 2);
  if (extra < 0) RequireRank(x, kAxes + 2);
  const Value batch = extra == 0 ? x : JoinAxes(x, extra + 1);
  Value y = kConvolve(layer, ChannelsLast(layer, batch), layer.Counts("kernel_size", kAxes));
  if (const Value bias = layer.OptionalWeight("bias", Dims{y.dim(-1)})) y = Add(y, bias);
  const bool is_elementwise = FusableActivation(layer, "activation").has_value();
  if (is_elementwise) y = Activate(layer, "activation", y);
  y = RestoreChannels(layer, y);
  if (extra > 0) y = PartAxes(y, x, extra + 1);
  return is_elementwise ? y : Activate(layer, "activation", y);
}

void BuildSeparable(Layer& layer) {
  layer.AddWeight("kernel");
  layer.AddWeight("pointwise_kernel");
  if (layer.Option("use_bias", true)) layer.AddWeight("bias");
}

constexpr LayerKind kLayers[] = {
    {"Conv1D", Conv<Standard, 1>, kNeedsFloats, BuildKernelAndBias},
    {"Conv2D", Conv<Standard, 2>, kNeedsFloats, BuildKernelAndBias},
    {"Conv3D", Conv<Standard, 3>, kNeedsFloats, BuildKernelAndBias},
    {"Conv1DTranspose", Conv<Transposed, 1>, kNeedsFloats, BuildKernelAndBias},
    {"Conv2DTranspose", Conv<Transposed, 2>, kNeedsFloats, BuildKernelAndBias},
    {"Conv3DTranspose", Conv<Transposed, 3>, kNeedsFloats, BuildKernelAndBias},
    {"DepthwiseConv1D", Conv<Depthwise, 1>, kNeedsFloats, BuildKernelAndBias},
    {"DepthwiseConv2D", Conv<Depthwise, 2>, kNeedsFloats, BuildKernelAndBias},
    {"SeparableConv1D", Conv<Separable, 1>, kNeedsFloats, BuildSeparable},
    {"SeparableConv2D", Conv<Separable, 2>, kNeedsFloats, BuildSeparable},
};

}  // namespace

LayerTable ConvolutionLayers() { return kLayers; }

}  // namespace vivace::keras
