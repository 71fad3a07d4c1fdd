#include "import/keras/layers/common.h"

#include "ops/math/matmul.h"

namespace vivace::keras {

Value InputOf(const Arguments& arguments) {
  const Object::Items inputs = arguments.Get(0, "inputs").Flatten();
  if (inputs.size() != 1) Fail<FormatError>("it takes one input, but is given {}", inputs.size());
  return inputs[0].ToValue();
}

Object PassThrough(Layer& /*layer*/, const Arguments& arguments) {
  return arguments.Get(0, "inputs");
}

void BuildKernelAndBias(Layer& layer) {
  layer.AddWeight("kernel");
  if (layer.Option("use_bias", true)) layer.AddWeight("bias");
}

Value BiasAndActivate(Layer& layer, Value y, Dim channels) {
  if (const Value bias = layer.OptionalWeight("bias", Dims{channels})) y = Add(y, bias);
  return Activate(layer, "activation", y);
}

void RequireRank(Value x, int rank) {
  if (x.rank() != rank)
    Fail<FormatError>("it takes {} axes, but is given shape {}", rank, x.dims());
}

bool IsChannelsFirst(const Layer& layer) {
  const std::string format = layer.Option("data_format", "channels_last");
  if (format != "channels_last" && format != "channels_first")
    Fail<FormatError>("data_format is {}", Quote(format));
  return format == "channels_first";
}

Value ChannelsLast(const Layer& layer, Value x) {
  return IsChannelsFirst(layer) ? MoveAxis(x, 1, -1) : x;
}
Value RestoreChannels(const Layer& layer, Value x) {
  return IsChannelsFirst(layer) ? MoveAxis(x, -1, 1) : x;
}

std::vector<Size> SizesOf(Value x, int first, int last) {
  std::vector<Size> sizes;
  for (int axis = first; axis < last; ++axis) {
    sizes.push_back(x.dim(axis).known() ? Size(x.size(axis)) : Size(SizeOf(x, axis)));
  }
  return sizes;
}

Value JoinAxes(Value x, int count) {
  Value rows = SizeOf(x, 0);
  for (int axis = 1; axis < count; ++axis) rows = rows * SizeOf(x, axis);
  std::vector<Size> sizes = SizesOf(x, count, x.rank());
  sizes.insert(sizes.begin(), rows);
  return Reshape(x, sizes);
}

Value PartAxes(Value y, Value original, int count) {
  std::vector<Size> sizes = SizesOf(original, 0, count);
  for (const Size& size : SizesOf(y, 1, y.rank())) sizes.push_back(size);
  return Reshape(y, sizes);
}

Value L2Normalize(Value x, const Shape& axes, double epsilon) {
  return x * Rsqrt(Maximum(Sum(Square(x), axes, true), Scalar(epsilon, x.dtype())));
}

Value BatchDot(Value a, Value b, int axis_a, int axis_b) {
  std::string left = std::string("zabcdefg").substr(0, a.rank());
  std::string right = std::string("zijklmno").substr(0, b.rank());
  axis_a = ResolveAxis(axis_a, a.rank());
  axis_b = ResolveAxis(axis_b, b.rank());
  if (axis_a == 0 || axis_b == 0) Fail<FormatError>("it cannot sum over the batch");
  left[axis_a] = right[axis_b] = 's';
  std::string result = left + right.substr(1);
  std::erase(result, 's');
  const Value y = Einsum(fmt::format("{},{}->{}", left, right, result), {a, b});
  return y.rank() == 1 ? ExpandDims(y, 1) : y;
}

}  // namespace vivace::keras
