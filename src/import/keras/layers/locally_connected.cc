#include "import/keras/layers/common.h"
#include "import/keras/layers/convolution.h"
#include "ops/array/sequence.h"
#include "ops/math/matmul.h"

// Convolutions with a kernel of their own at each position. Keras 2 has three ways to store one.
namespace vivace::keras {
namespace {

struct Geometry {
  Geometry(const Layer& layer, Value x, int axes)
      : taps(layer.Counts("kernel_size", axes)), window(WindowOf(layer, taps).Completed(axes)) {
    for (int axis = 0; axis < axes; ++axis) {
      outputs.push_back(window.OutputSize(axis, x.size(axis + 1), taps[axis]).value());
    }
  }

  Shape taps;
  Window window;
  Shape outputs;
};

// (batch, positions, features): what lies under the window at each position, in the layer's order.
Value Patches(const Layer& layer, Value x, const Geometry& geometry) {
  const int axes = geometry.taps.size();
  if (geometry.window.same)
    Fail<UnsupportedError>("padding \"same\" is computed only for implementation 2");
  for (int axis = 0; axis < axes; ++axis) {
    Values shifted;
    const int64_t stride = geometry.window.strides[axis];
    for (int64_t tap = 0; tap < geometry.taps[axis]; ++tap) {
      shifted.push_back(
          Slice(x, axis + 1, tap, tap + (geometry.outputs[axis] - 1) * stride + 1, stride));
    }
    x = Stack(shifted, -2);
  }
  if (IsChannelsFirst(layer)) x = MoveAxis(x, -1, axes + 1);
  return Reshape(
      x, {SizeOf(x, 0), ElementCount(geometry.outputs), Product(x.dims().From(axes + 1)).value()});
}

// The kernel connects every input to every output, and what lies outside a window is ignored.
Value MaskedProduct(const Layer& layer, Value x, const Geometry& geometry) {
  const int axes = geometry.taps.size();
  Value kernel = layer.Weight("kernel");
  RequireRank(kernel, 2 * axes + 2);
  if (IsChannelsFirst(layer)) kernel = MoveAxis(MoveAxis(kernel, axes + 1, -1), 0, axes);
  for (int axis = 0; axis < axes; ++axis) {
    const int64_t taps = geometry.taps[axis];
    const Value starts = Iota(Int(geometry.outputs[axis])) * Int(geometry.window.strides[axis]) -
                         Int(geometry.window.same ? taps / 2 : 0);
    const Value tap = ExpandDims(Iota(SizeOf(x, axis + 1)), 1) - starts;
    std::vector<Size> sizes(kernel.rank(), 1);
    sizes[axis] = x.size(axis + 1);
    sizes[axes + 1 + axis] = geometry.outputs[axis];
    kernel = kernel *
             Reshape(Cast(And(GreaterEqual(tap, Int(0)), Less(tap, Int(taps))), x.dtype()), sizes);
  }
  const int64_t inputs = Product(x.dims().From(1)).value();
  return MatMul(Reshape(x, {SizeOf(x, 0), inputs}), Reshape(kernel, {inputs, -1}));
}

Value Products(const Layer& layer, Value x, const Geometry& geometry) {
  const int64_t implementation = layer.Option("implementation", 1);
  if (implementation == 2) return MaskedProduct(layer, x, geometry);
  const Value patches = Patches(layer, x, geometry);
  const int64_t positions = patches.size(1);
  const int64_t features = patches.size(2);
  const int64_t filters = layer.Count("filters");
  if (implementation == 1)
    return Einsum("bpi,pio->bpo",
                  {patches, layer.Weight("kernel", Dims{positions, features, filters})});
  // The entries of a sparse matrix, sorted by output and then by input.
  const Value entries = layer.Weight("kernel");
  if (IsChannelsFirst(layer))
    return Einsum("bpi,opi->bpo", {patches, Reshape(entries, {filters, positions, features})});
  return Einsum("bpi,poi->bpo", {patches, Reshape(entries, {positions, filters, features})});
}

template <int kAxes>
Value LocallyConnected(Layer& layer, Value input) {
  RequireRank(input, kAxes + 2);
  const Value x = ChannelsLast(layer, input);
  const Geometry geometry(layer, x, kAxes);
  std::vector<Size> sizes(geometry.outputs.begin(), geometry.outputs.end());
  sizes.insert(sizes.begin(), SizeOf(x, 0));
  sizes.emplace_back(layer.Count("filters"));
  Value y = RestoreChannels(layer, Reshape(Products(layer, x, geometry), sizes));
  // The bias has its channels last, and Keras reshapes it, never transposes it.
  if (const Value bias = layer.OptionalWeight("bias", std::nullopt))
    y = y + Reshape(bias, SizesOf(y, 1, y.rank()));
  return Activate(layer, "activation", y);
}

constexpr LayerKind kLayers[] = {
    {"LocallyConnected1D", LocallyConnected<1>, kNeedsFloats, BuildKernelAndBias},
    {"LocallyConnected2D", LocallyConnected<2>, kNeedsFloats, BuildKernelAndBias},
};

}  // namespace

LayerTable LocallyConnectedLayers() { return kLayers; }

}  // namespace vivace::keras
