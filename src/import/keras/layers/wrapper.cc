#include "import/keras/layers/common.h"

namespace vivace::keras {
namespace {

Value JoinSteps(Value x) {
  std::vector<Size> sizes = SizesOf(x, 2, x.rank());
  sizes.insert(sizes.begin(), SizeOf(x, 0) * SizeOf(x, 1));
  return Reshape(x, sizes);
}

// Undoes JoinSteps of `original`.
Value PartSteps(Value y, Value original) {
  std::vector<Size> sizes = SizesOf(original, 0, 2);
  for (const Size& size : SizesOf(y, 1, y.rank())) sizes.push_back(size);
  return Reshape(y, sizes);
}

Object OverRaggedRows(Layer& inner, const KerasTensor& input) {
  const Object rows =
      KerasTensor{.value = input.value, .splits = {input.splits.begin() + 1, input.splits.end()}};
  return inner.Call(rows).Map([&](const Object& output) -> Object {
    KerasTensor tensor{.value = output.tensor().value, .splits = output.tensor().splits};
    tensor.splits.insert(tensor.splits.begin(), input.splits[0]);
    return tensor;
  });
}

// Keras 2 asks the inner layer for the mask, and Keras 3 passes its own on, until 3.16.
Value MaskOfSteps(const Version& version, Value mask, Value inner_mask, Value x) {
  if (version.AtLeast(3)) return version.AtLeast(3, 16) ? Value() : mask;
  if (inner_mask) return PartSteps(inner_mask, x);
  while (mask && mask.rank() > 2) mask = Reduce(ReduceFn::kMax, mask, {-1});
  return mask;
}

Object TimeDistributed(Layer& layer, const Arguments& arguments) {
  Layer& inner = *layer.FindChild("layer");
  const Object input = arguments.Get(0, "inputs");
  if (input.is_ragged()) return OverRaggedRows(inner, input.tensor());
  const Value x = input.Flatten().at(0).ToValue();
  const Value mask = MaskOf(arguments);
  // Dense works on the last axis as it is, and passes see through it more easily than reshapes.
  if (inner.class_name() == "Dense" && !inner.accepts_any_weights() && input.is_tensor()) {
    return KerasTensor{inner.Call(x).ToValue(), layer.version().AtLeast(3, 16) ? Value() : mask};
  }
  const Object steps = input.Map([&](const Object& leaf) -> Object {
    return KerasTensor{JoinSteps(leaf.ToValue()), mask ? JoinSteps(mask) : mask};
  });
  return inner.Call({{steps}, {{"training", arguments.Get("training")}}})
      .Map([&](const Object& output) -> Object {
        return KerasTensor{PartSteps(output.ToValue(), x),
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
