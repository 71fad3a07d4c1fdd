#include "import/keras/layers/common.h"

namespace vivace::keras {
namespace {

Object OverRaggedRows(Layer& inner, const KerasTensor& input) {
  const Object rows =
      KerasTensor{.value = input.value, .splits = {input.splits.begin() + 1, input.splits.end()}};
  return inner.Call(rows).Map([&](const Object& output) -> Object {
    KerasTensor tensor{.value = output.tensor().value, .splits = output.tensor().splits};
    tensor.splits.insert(tensor.splits.begin(), input.splits[0]);
    return tensor;
  });
}

// Keras 2 asks the inner layer for the mask, and Keras 3 passes its own on.
Value MaskOfSteps(const Version& version, Value mask, Value inner_mask, Value x) {
  if (version.AtLeast(3)) return version.drops_sequence_masks ? Value() : mask;
  if (inner_mask) return PartAxes(inner_mask, x, 2);
  while (mask && mask.rank() > 2) mask = Reduce(ReduceFn::kMax, mask, {-1});
  return mask;
}

Object TimeDistributed(Layer& layer, const Arguments& arguments) {
  Layer& inner = *layer.FindChild("layer");
  const Object input = arguments.Get(0, "inputs");
  if (input.is_ragged()) return OverRaggedRows(inner, input.tensor());
  const Object::Items inputs = input.Flatten();
  if (inputs.empty()) Fail<FormatError>("it is given no input");
  const Value x = inputs[0].ToValue();
  const Value mask = MaskOf(arguments);
  // Dense works on the last axis as it is, and passes see through it more easily than reshapes.
  if (inner.class_name() == "Dense" && !inner.accepts_any_weights() && input.is_tensor()) {
    return KerasTensor{inner.Call(x).ToValue(),
                       layer.version().drops_sequence_masks ? Value() : mask};
  }
  const Object steps = input.Map([&](const Object& leaf) -> Object {
    return KerasTensor{JoinAxes(leaf.ToValue(), 2), mask ? JoinAxes(mask, 2) : mask};
  });
  return inner.Call(steps).Map([&](const Object& output) -> Object {
    return KerasTensor{PartAxes(output.ToValue(), x, 2),
                       MaskOfSteps(layer.version(), mask, output.tensor().mask, x)};
  });
}

// The kernel is normalized as it is trained, so what is saved needs nothing more.
Value SpectralNormalization(Layer& layer, Value x) {
  return layer.FindChild("layer")->Call(x).ToValue();
}

void BuildWrapper(Layer& layer) { layer.AddChild("layer", layer.config().At("layer")); }

void BuildSpectralNormalization(Layer& layer) {
  const Layer& inner = layer.AddChild("layer", layer.config().At("layer"));
  if (!inner.slots().empty()) layer.AddWeight(inner.slots()[0]);
  layer.AddWeight("vector_u", false);
}

constexpr LayerKind kLayers[] = {
    {"SpectralNormalization", SpectralNormalization, kDiffersInTraining,
     BuildSpectralNormalization},
    {"TimeDistributed", TimeDistributed, 0, BuildWrapper},
};

}  // namespace

LayerTable WrapperLayers() { return kLayers; }

}  // namespace vivace::keras
