#include "ops/nn/pooling.h"

#include "import/keras/layers/common.h"
#include "import/keras/layers/convolution.h"
#include "import/keras/ragged.h"

namespace vivace::keras {
namespace {

using enum ReduceFn;

template <Value (*kPool)(Value, const Shape&, const Window&), int kAxes>
Value Pooling(Layer& layer, Value x) {
  RequireRank(x, kAxes + 2);
  const Shape taps = layer.Counts("pool_size", kAxes);
  Window window = WindowOf(layer, taps);
  if (layer.Option("strides").is_none()) window.strides = taps;
  return RestoreChannels(layer, kPool(ChannelsLast(layer, x), taps, window));
}

template <ReduceFn kFn, int kAxes>
Value GlobalPooling(Layer& layer, Value x) {
  RequireRank(x, kAxes + 2);
  Shape axes;
  for (int i = 0; i < kAxes; ++i) axes.push_back(i + (IsChannelsFirst(layer) ? 2 : 1));
  return Reduce(kFn, x, axes, layer.Option("keepdims", false));
}

template <ReduceFn kFn>
Value OverSteps(Layer& layer, const KerasTensor& input) {
  if (input.splits.empty()) return GlobalPooling<kFn, 1>(layer, input.value);
  if (IsChannelsFirst(layer)) Fail<UnsupportedError>("only its steps may be ragged");
  return ReduceRows(kFn, input, layer.Option("keepdims", false));
}

Object GlobalAveragePooling1D(Layer& layer, const Arguments& arguments) {
  const KerasTensor input = arguments.Get(0, "inputs").tensor();
  const Value x = input.value;
  const Value mask = MaskOf(arguments);
  if (!mask) return OverSteps<kMean>(layer, input);
  const Value counted = ExpandDims(mask, IsChannelsFirst(layer) ? 1 : -1);
  const auto sum = [&](Value values) {
    return OverSteps<kSum>(layer, {.value = values, .splits = input.splits});
  };
  return sum(Select(counted, x, Scalar(0, x.dtype()))) / sum(Cast(counted, x.dtype()));
}

// This one takes no notice of a mask.
Object GlobalMaxPooling1D(Layer& layer, const Arguments& arguments) {
  return OverSteps<kMax>(layer, arguments.Get(0, "inputs").tensor());
}

// Output i covers the inputs from floor(i * n / m) up to ceil((i + 1) * n / m), an axis at a time.
template <ReduceFn kFn, int kAxes>
Value AdaptivePooling(Layer& layer, Value x) {
  constexpr int64_t kMostWindows = 4096;
  RequireRank(x, kAxes + 2);
  const Shape outputs = layer.Counts("output_size", kAxes);
  for (int i = 0; i < kAxes; ++i) {
    if (outputs[i] > kMostWindows)
      Fail<UnsupportedError>("an output_size of {} is not computed", outputs[i]);
    const int axis = i + (IsChannelsFirst(layer) ? 2 : 1);
    const Value inputs = SizeOf(x, axis);
    Values windows;
    for (int64_t at = 0; at < outputs[i]; ++at) {
      const Value begin = inputs * Int(at) / Int(outputs[i]);
      const Value end = (inputs * Int(at + 1) + Int(outputs[i] - 1)) / Int(outputs[i]);
      windows.push_back(Reduce(kFn, Slice(x, axis, begin, end), {axis}, true));
    }
    x = Concat(windows, axis);
  }
  return x;
}

constexpr LayerKind kLayers[] = {
    {"AdaptiveAveragePooling1D", AdaptivePooling<kMean, 1>},
    {"AdaptiveAveragePooling2D", AdaptivePooling<kMean, 2>},
    {"AdaptiveAveragePooling3D", AdaptivePooling<kMean, 3>},
    {"AdaptiveMaxPooling1D", AdaptivePooling<kMax, 1>},
    {"AdaptiveMaxPooling2D", AdaptivePooling<kMax, 2>},
    {"AdaptiveMaxPooling3D", AdaptivePooling<kMax, 3>},
    {"AveragePooling1D", Pooling<AveragePool, 1>},
    {"AveragePooling2D", Pooling<AveragePool, 2>},
    {"AveragePooling3D", Pooling<AveragePool, 3>},
    {"GlobalAveragePooling1D", GlobalAveragePooling1D},
    {"GlobalAveragePooling2D", GlobalPooling<kMean, 2>},
    {"GlobalAveragePooling3D", GlobalPooling<kMean, 3>},
    {"GlobalMaxPooling1D", GlobalMaxPooling1D},
    {"GlobalMaxPooling2D", GlobalPooling<kMax, 2>},
    {"GlobalMaxPooling3D", GlobalPooling<kMax, 3>},
    {"MaxPooling1D", Pooling<MaxPool, 1>},
    {"MaxPooling2D", Pooling<MaxPool, 2>},
    {"MaxPooling3D", Pooling<MaxPool, 3>},
};

}  // namespace

LayerTable PoolingLayers() { return kLayers; }

}  // namespace vivace::keras
