#include "import/keras/layers/common.h"

namespace vivace::keras {
namespace {

// The number of elements in a row, which is worked out here so that an empty batch reshapes too.
Size RowSize(Value x) {
  const Dim size = Product(x.dims().From(1));
  return size.known() ? Size(size.value()) : Size(-1);
}

Value Flatten(Layer& layer, Value x) {
  if (x.rank() < 2) return Reshape(x, {-1, 1});
  return Reshape(ChannelsLast(layer, x), {SizeOf(x, 0), RowSize(x)});
}

Value ReshapeLayer(Layer& layer, Value x) {
  std::vector<Size> sizes = {SizeOf(x, 0)};
  Dim others = 1;
  for (const int64_t size : layer.Option("target_shape").AsInts()) {
    sizes.emplace_back(size);
    if (size != -1) others = others * size;
  }
  for (Size& size : sizes) {
    if (size.number == -1 && RowSize(x).number != -1)
      size = (Dim(RowSize(x).number) / others).value();
  }
  return Reshape(x, sizes);
}

Value Permute(Layer& layer, Value x) {
  Shape order = layer.Option("dims").AsAxes();
  order.Insert(0, 0);
  return Transpose(x, order);
}

Value RepeatVector(Layer& layer, Value x) {
  RequireRank(x, 2);
  return Tile(ExpandDims(x, 1), Ints({1, layer.Count("n"), 1}));
}

// An amount at each end of each axis of x, from one number, one for each spatial axis, or pairs.
struct Margins {
  Margins(const Layer& layer, std::string_view key, Value x, int spatial_axes)
      : before(x.rank()), after(x.rank()) {
    RequireRank(x, spatial_axes + 2);
    const Object option = layer.Option(key);
    const bool is_per_axis = option.is_sequence() && std::ssize(option.items()) == spatial_axes;
    for (int i = 0; i < spatial_axes; ++i) {
      const std::vector<int64_t> ends = (is_per_axis ? option.items()[i] : option).AsInts();
      if (ends.empty() || ends.size() > 2 || ends[0] < 0 || ends.back() < 0) {
        Fail<FormatError>("{} is {}", key, layer.config()[key].Excerpt());
      }
      const int axis = i + (IsChannelsFirst(layer) ? 2 : 1);
      before[axis] = ends[0];
      after[axis] = ends.back();
    }
  }

  std::vector<int64_t> before;
  std::vector<int64_t> after;
};

template <int kAxes>
Value ZeroPadding(Layer& layer, Value x) {
  const Margins margins(layer, "padding", x, kAxes);
  return Pad(x, Ints(margins.before), Ints(margins.after));
}

template <int kAxes>
Value Cropping(Layer& layer, Value x) {
  const Margins margins(layer, "cropping", x, kAxes);
  std::vector<Index> indices(x.rank());
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (margins.before[axis] > 0) indices[axis].begin = margins.before[axis];
    if (margins.after[axis] > 0) indices[axis].end = -margins.after[axis];
  }
  return Subscript(x, indices);
}

template <int kAxes>
Value UpSampling(Layer& layer, Value x) {
  RequireRank(x, kAxes + 2);
  const Shape factors = layer.Counts("size", kAxes);
  for (int i = 0; i < kAxes; ++i) x = Repeat(x, i + (IsChannelsFirst(layer) ? 2 : 1), factors[i]);
  return x;
}

constexpr LayerKind kLayers[] = {
    {"Cropping1D", Cropping<1>},
    {"Cropping2D", Cropping<2>},
    {"Cropping3D", Cropping<3>},
    {"Flatten", Flatten},
    {"Permute", Permute},
    {"RepeatVector", RepeatVector},
    {"Reshape", ReshapeLayer},
    {"UpSampling1D", UpSampling<1>},
    {"UpSampling3D", UpSampling<3>},
    {"ZeroPadding1D", ZeroPadding<1>},
    {"ZeroPadding2D", ZeroPadding<2>},
    {"ZeroPadding3D", ZeroPadding<3>},
};

}  // namespace

LayerTable ReshapingLayers() { return kLayers; }

}  // namespace vivace::keras
