#include <algorithm>

#include "import/keras/function_table.h"
#include "import/keras/layers/common.h"

namespace vivace::keras {
namespace {

// In Keras 2 a step of the result is masked if it is in any input. From Keras 3.4 it is masked
// only if it is in all, and products, maxima and minima leave masked inputs out.
bool SkipsMasked(const Layer& layer) { return layer.version().AtLeast(3, 4); }

struct Operands {
  Values values;
  Values masks;
  Values splits;
};

Operands OperandsOf(const Layer& layer, const Arguments& arguments) {
  Operands operands;
  Object::Items inputs = arguments.Get(0, "inputs").Flatten();
  if (inputs.empty()) Fail<FormatError>("it is given no inputs");
  if (inputs[0].is_tensor()) operands.splits = inputs[0].tensor().splits;
  for (Object& input : inputs) {
    const bool passes_mask = input.is_tensor() && !layer.version().DropsMasksOfLists();
    operands.masks.push_back(passes_mask ? input.tensor().mask : Value());
    if (input.is_ragged() && input.tensor().splits == operands.splits)
      input = input.tensor().value;
    else if (!operands.splits.empty())
      Fail<UnsupportedError>("its ragged inputs must share their rows");
  }
  operands.values = Promoted(inputs);
  return operands;
}

// An input with fewer axes gains them after the batch.
Operands Aligned(const Layer& layer, const Arguments& arguments) {
  Operands operands = OperandsOf(layer, arguments);
  int rank = 0;
  for (const Value x : operands.values) rank = std::max(rank, x.rank());
  for (Value& x : operands.values) {
    while (x.rank() > 0 && x.rank() < rank) x = ExpandDims(x, 1);
  }
  return operands;
}

Value Fold(BinaryFn fn, const Values& values) {
  Value result;
  for (const Value x : values) {
    if (x) result = result ? Binary(fn, result, x) : x;
  }
  return result;
}

Object Merged(const Layer& layer, const Operands& operands, Value y) {
  const Values& masks = operands.masks;
  if (!SkipsMasked(layer)) return KerasTensor{y, Fold(BinaryFn::kAnd, masks), operands.splits};
  const bool all_have_one = std::count(masks.begin(), masks.end(), Value()) == 0;
  return KerasTensor{y, all_have_one ? Fold(BinaryFn::kOr, masks) : Value(), operands.splits};
}

template <BinaryFn kFn>
Object Combine(Layer& layer, const Arguments& arguments) {
  const Operands operands = Aligned(layer, arguments);
  return Merged(layer, operands, Fold(kFn, operands.values));
}

Object Average(Layer& layer, const Arguments& arguments) {
  const Operands operands = Aligned(layer, arguments);
  const Value sum = Cast(Fold(BinaryFn::kAdd, operands.values), layer.dtype());
  return Merged(layer, operands, sum / static_cast<double>(operands.values.size()));
}

Object Multiply(Layer& layer, const Arguments& arguments) {
  if (!SkipsMasked(layer)) return Combine<BinaryFn::kMul>(layer, arguments);
  Operands operands = Aligned(layer, arguments);
  const DType dtype = operands.values[0].dtype();
  for (size_t i = 0; i < operands.values.size(); ++i) {
    if (!operands.masks[i]) continue;
    operands.values[i] =
        Select(ExpandDims(operands.masks[i], -1), operands.values[i], Scalar(1, dtype));
  }
  Object result = Merged(layer, operands, Fold(BinaryFn::kMul, operands.values));
  KerasTensor& y = result.tensor();
  if (y.mask) y.value = Select(ExpandDims(y.mask, -1), y.value, Scalar(0, dtype));
  return result;
}

template <BinaryFn kFn>
Object Extreme(Layer& layer, const Arguments& arguments) {
  if (!SkipsMasked(layer)) return Combine<kFn>(layer, arguments);
  const Operands operands = Aligned(layer, arguments);
  Value y = operands.values[0];
  Value seen = operands.masks[0];
  for (size_t i = 1; i < operands.values.size(); ++i) {
    const Value mask = operands.masks[i];
    const Value x = mask ? Select(ExpandDims(mask, -1), operands.values[i], y) : operands.values[i];
    y = Binary(kFn, seen ? Select(ExpandDims(seen, -1), y, x) : y, x);
    seen = mask && seen ? Or(seen, mask) : Value();
  }
  return Merged(layer, operands, y);
}

// Keras joins masks that it has widened to the inputs' shapes, then reduces the last axis.
Value ConcatenatedMask(const Layer& layer, const Operands& operands, int axis) {
  const Value any = *std::max_element(operands.masks.begin(), operands.masks.end(),
                                      [](Value a, Value b) { return !a && b; });
  if (!any) return {};
  const int rank = operands.values[0].rank();
  Values masks;
  for (size_t i = 0; i < operands.values.size(); ++i) {
    const Value shape = MakeShape(SizesOf(operands.values[i], 0, rank - 1));
    Value mask = operands.masks[i] ? operands.masks[i] : Fill(shape, 1, DType::kBool);
    if (mask.rank() == rank)
      mask = Reduce(SkipsMasked(layer) ? ReduceFn::kMax : ReduceFn::kMin, mask, {-1});
    masks.push_back(mask);
  }
  if (axis < rank - 1) return Concat(masks, axis);
  return Fold(SkipsMasked(layer) ? BinaryFn::kOr : BinaryFn::kAnd, masks);
}

Object Concatenate(Layer& layer, const Arguments& arguments) {
  const Operands operands = OperandsOf(layer, arguments);
  const int ragged_rank = static_cast<int>(operands.splits.size());
  const int axis =
      ResolveAxis(layer.Option("axis", -1), operands.values[0].rank() + ragged_rank) - ragged_rank;
  if (ragged_rank > 0 && axis < 1) Fail<UnsupportedError>("it is not computed along a ragged axis");
  return KerasTensor{Concat(operands.values, axis), ConcatenatedMask(layer, operands, axis),
                     operands.splits};
}

Object Dot(Layer& layer, const Arguments& arguments) {
  Values inputs = Promoted(arguments.Get(0, "inputs").Flatten());
  const Shape axes = layer.Option("axes").AsAxes();
  if (inputs.size() != 2 || axes.empty()) Fail<FormatError>("it takes two inputs and their axes");
  if (layer.Option("normalize", false)) {
    const double epsilon = layer.version().AtLeast(3) ? 1e-14 : 1e-12;
    inputs = {L2Normalize(inputs[0], {axes[0]}, epsilon),
              L2Normalize(inputs[1], {axes.back()}, epsilon)};
  }
  return BatchDot(inputs[0], inputs[1], static_cast<int>(axes[0]), static_cast<int>(axes.back()));
}

constexpr LayerKind kLayers[] = {
    {"Add", Combine<BinaryFn::kAdd>},
    {"Average", Average},
    {"Concatenate", Concatenate},
    {"Dot", Dot},
    {"Maximum", Extreme<BinaryFn::kMax>},
    {"Minimum", Extreme<BinaryFn::kMin>},
    {"Multiply", Multiply},
    {"Subtract", Combine<BinaryFn::kSub>},
};

}  // namespace

LayerTable MergingLayers() { return kLayers; }

}  // namespace vivace::keras
