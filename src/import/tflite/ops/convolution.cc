// Convolutions, pooling and resizing.

#include "ops/nn/convolution.h"

#include "import/tflite/op_table.h"
#include "ops/array/slice.h"
#include "ops/math/binary.h"
#include "ops/math/unary.h"
#include "ops/media/resize.h"
#include "ops/nn/pooling.h"

namespace vivace::tflite {
namespace {

template <typename Options>
Window WindowOf(const Options& options) {
  Window window = {.strides = {options.stride_h(), options.stride_w()},
                   .same = options.padding() == schema::Padding::SAME};
  if constexpr (requires { options.dilation_h(); }) {
    window.dilations = {options.dilation_h(), options.dilation_w()};
  }
  if constexpr (requires { options.stride_d(); }) {
    window.strides.Insert(0, options.stride_d());
    window.dilations.Insert(0, options.dilation_d());
  }
  return window;
}

// `order` makes the filter (taps..., channels / groups, outputs).
template <typename Options>
Value Convolution(Operation& op, const Shape& order) {
  const auto& options = op.Options<Options>();
  const Value x = op.Real(0);
  const Value y = Convolve(x, op.Weights(1, order), WindowOf(options));
  return Activate(op.AddBias(y, 2, 0, 1), options.activation());
}

// The filter is (outputs, height, width, channels).
Value Conv2D(Operation& op) { return Convolution<schema::Conv2D>(op, {1, 2, 3, 0}); }
// The filter is (1, height, width, outputs): each channel is a group.
Value DepthwiseConv2D(Operation& op) {
  return Convolution<schema::DepthwiseConv2D>(op, {1, 2, 0, 3});
}
Value Conv3D(Operation& op) { return Convolution<schema::Conv3D>(op, {}); }

// The inputs are the result's shape, the filter, the picture and the bias.
template <typename Options>
Value TransposedConvolution(Operation& op, const Shape& order) {
  const auto& options = op.Options<Options>();
  const Value x = op.Real(2);
  const Value sizes = Slice(op.Input(0), 0, 1, -1);
  const Value y = ConvolveTransposed(x, op.Weights(1, order), sizes, WindowOf(options));
  return Activate(op.AddBias(y, 3, 2, 1), options.activation());
}

Value TransposeConv(Operation& op) {
  return TransposedConvolution<schema::TransposeConv>(op, {1, 2, 0, 3});
}
Value Conv3DTranspose(Operation& op) { return TransposedConvolution<schema::Conv3D>(op, {}); }

// A window of twice the picture's size covers all of it from anywhere, as a wider one does.
Shape TapsOf(const Operation& op) {
  const auto& options = op.Options<schema::Pool2D>();
  Shape taps = {options.filter_h(), options.filter_w()};
  for (int axis = 0; axis < taps.size(); ++axis) {
    const Dim widest = op.Input(0).dim(1 + axis) * 2 + 1;
    if (widest.known()) taps[axis] = std::min(taps[axis], widest.value());
  }
  return taps;
}

Value AveragePool2D(Operation& op) {
  const auto& options = op.Options<schema::Pool2D>();
  return Activate(AveragePool(op.Real(0), TapsOf(op), WindowOf(options)), options.activation());
}

Value MaxPool2D(Operation& op) {
  const auto& options = op.Options<schema::Pool2D>();
  const bool only_picks = options.activation() == schema::FusedActivation::NONE &&
                          op.InputInfo(0).quantization == op.OutputInfo().quantization;
  return Activate(MaxPool(only_picks ? op.Input(0) : op.Real(0), TapsOf(op), WindowOf(options)),
                  options.activation());
}

Value L2Pool2D(Operation& op) {
  const auto& options = op.Options<schema::Pool2D>();
  return Activate(Sqrt(AveragePool(Square(op.Real(0)), TapsOf(op), WindowOf(options))),
                  options.activation());
}

template <typename Options>
Sampling::Grid GridOf(const Options& options) {
  if (options.align_corners() && options.half_pixel_centers()) {
    Fail<UnsupportedError>("it has both align_corners and half_pixel_centers");
  }
  if (options.align_corners()) return Sampling::kAlignCorners;
  return options.half_pixel_centers() ? Sampling::kHalfPixel : Sampling::kAsymmetric;
}

Value ResizeBilinear(Operation& op) {
  const Sampling sampling = {Sampling::kLinear, GridOf(op.Options<schema::ResizeBilinear>())};
  const Value y = Resize(op.Real(0), op.Input(1), sampling);
  if (IsFloat(op.OutputType()) || IsQuantized(op.OutputInfo())) return y;
  return Cast(Floor(y + 0.5), op.OutputType());
}

Value ResizeNearest(Operation& op) {
  const Sampling sampling = {Sampling::kNearest, GridOf(op.Options<schema::ResizeNearest>())};
  return Resize(op.Input(0), op.Input(1), sampling);
}

constexpr OpKind kOps[] = {
    {"AVERAGE_POOL_2D", AveragePool2D},
    {"CONV_2D", Conv2D},
    {"CONV_3D", Conv3D},
    {"CONV_3D_TRANSPOSE", Conv3DTranspose},
    {"DEPTHWISE_CONV_2D", DepthwiseConv2D},
    {"L2_POOL_2D", L2Pool2D},
    {"MAX_POOL_2D", MaxPool2D},
    {"RESIZE_BILINEAR", ResizeBilinear},
    {"RESIZE_NEAREST_NEIGHBOR", ResizeNearest},
    {"TRANSPOSE_CONV", TransposeConv},
};

}  // namespace

OpTable ConvolutionOps() { return kOps; }

}  // namespace vivace::tflite
