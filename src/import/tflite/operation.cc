#include "import/tflite/operation.h"

#include <algorithm>

#include "base/convert.h"
#include "eval/constants.h"
#include "graph/builder.h"
#include "graph/infer.h"
#include "import/tflite/constant.h"
#include "ops/array/layout.h"
#include "ops/array/slice.h"
#include "ops/math/binary.h"
#include "ops/quantized/quantize.h"

namespace vivace::tflite {
namespace {

int Pick(const std::vector<int>& tensors, int position, std::string_view role) {
  if (position >= std::ssize(tensors) || tensors[position] < 0) {
    Fail<FormatError>("it lacks {} {}", role, position);
  }
  return tensors[position];
}

// `result` as the tensor stores it.
Value Stored(Value result, const TensorInfo& tensor) {
  if (tensor.type == schema::TensorType::RESOURCE || tensor.type == schema::TensorType::VARIANT) {
    return result;
  }
  const DType dtype = ElementType(tensor);
  if (IsFloat(result.dtype()) && IsInteger(dtype) && tensor.quantization) {
    if (tensor.type == schema::TensorType::INT4 || tensor.type == schema::TensorType::INT2) {
      Fail<UnsupportedError>("only weights may be {}", TypeName(tensor));
    }
    result = Quantize(result, dtype, *tensor.quantization);
  }
  if (IsFloat(result.dtype()) && IsFloat(dtype)) result = Cast(result, dtype);
  RequireDType(result, dtype, "its result");
  // The file's sizes are those of the default inputs, but its ranks always hold.
  if (result.ranked() || !tensor.has_rank) return result;
  return EnsureShape(result, Shape::Filled(tensor.shape.size(), kAnySize));
}

Value DequantizeBlocks(Scope& scope, Value integers, const Blocks& blocks) {
  const auto per_block = [&](int tensor) {
    if (static_cast<size_t>(tensor) >= scope.subgraph().tensors.size()) {
      Fail<FormatError>("its weights have no scales");
    }
    return Reshape(Cast(scope.Get(tensor), DType::kFloat32), {-1, 1});
  };
  Value rows = Reshape(Cast(integers, DType::kFloat32), {-1, blocks.size});
  if (blocks.zero_points >= 0) rows = rows - per_block(blocks.zero_points);
  return Reshape(rows * per_block(blocks.scales), ShapeOf(integers));
}

// The scalar that is the only element of `value`.
Value ScalarIn(Value value) {
  for (Value inner = value; inner.node().op->traits().is_view;) {
    inner = inner.node().input(0);
    if (inner.shape() == Shape()) return inner;
  }
  return Reshape(value, Ints({}));
}

}  // namespace

int Operation::TensorAt(int input) const { return Pick(op_.inputs, input, "input"); }

const TensorInfo& Operation::InputInfo(int input) const {
  return scope_.subgraph().tensors[TensorAt(input)];
}

const TensorInfo& Operation::OutputInfo(int output) const {
  return scope_.subgraph().tensors[Pick(op_.outputs, output, "output")];
}

const TensorInfo& Operation::IntermediateInfo(int intermediate) const {
  return scope_.subgraph().tensors[Pick(op_.intermediates, intermediate, "intermediate")];
}

DType Operation::OutputType(int output) const { return ElementType(OutputInfo(output)); }

std::optional<Operation> Operation::Producer(int input, std::string_view name) const {
  const Operator* producer = scope_.Producer(TensorAt(input));
  if (producer == nullptr || producer->name != name) return std::nullopt;
  return Operation(scope_, *producer);
}

Value Operation::Input(int input) const { return scope_.Get(TensorAt(input)); }

Values Operation::Inputs(int first) const {
  Values inputs;
  for (int i = first; i < input_count(); ++i) inputs.push_back(Input(i));
  return inputs;
}

Value Operation::Real(int input) const { return AsReal(Input(input), InputInfo(input)); }

Value Operation::Weights(int input, const Shape& order) const {
  const TensorInfo& tensor = InputInfo(input);
  Value weights = Input(input);
  if (tensor.blocks) weights = DequantizeBlocks(scope_, weights, *tensor.blocks);
  if (!order.empty()) weights = Transpose(weights, order);
  if (!tensor.quantization || !IsInteger(weights.dtype())) return weights;

  Quantization quantization = *tensor.quantization;
  if (!order.empty()) {
    quantization.axis =
        static_cast<int>(std::ranges::find(order, quantization.axis) - order.begin());
  }
  // The first converters stored the signed weights of float ops as uint8.
  if (weights.dtype() == DType::kUInt8 && IsFloat(OutputType())) {
    weights = Cast(weights, DType::kInt8);
    std::ranges::fill(quantization.zero_points, 0);
  }
  return (IsFloat(OutputType()) ? DequantizeDynamic : Dequantize)(weights, quantization);
}

Value Operation::AddBias(Value y, int input, int x, int weights) const {
  if (!Has(input)) return y;
  const Value bias = Input(input);
  if (!IsInteger(bias.dtype()) || !IsQuantized(InputInfo(x)) || !IsQuantized(InputInfo(weights))) {
    return y + Cast(Real(input), y.dtype());
  }
  // It is added to the integer sum, so it has that sum's scale, whatever the file says.
  Quantization quantization = {InputInfo(weights).quantization->scales};
  for (float& scale : quantization.scales) scale *= InputInfo(x).quantization->scales[0];
  quantization.zero_points.resize(quantization.scales.size());
  return y + Dequantize(bias.rank() == 1 ? bias : Reshape(bias, {-1}), quantization);
}

Tensor Operation::Constant(int input) const {
  std::optional<Tensor> tensor = EvaluateLiteral(Input(input));
  if (!tensor) Fail<UnsupportedError>("its input {} is computed, but must be constant", input);
  return *std::move(tensor);
}

std::vector<int64_t> Operation::Integers(int input) const { return ToInts(Constant(input)); }

Shape Operation::Axes(int input) const {
  const std::vector<int64_t> axes = Integers(input);
  return {axes.begin(), axes.end()};
}

int Operation::Axis(int input) const {
  const std::vector<int64_t> axes = Integers(input);
  if (axes.size() != 1) Fail<FormatError>("it has {} axes in place of one", axes.size());
  return static_cast<int>(std::clamp<int64_t>(axes[0], INT32_MIN, INT32_MAX));
}

const void* Operation::EmptyTable() {
  // A list of no fields, then a table that points back to it.
  alignas(4) static constexpr uint16_t kWords[] = {4, 4, 4, 0};
  return &kWords[2];
}

void Operation::SetState(int input, Value value) const {
  const TensorInfo& tensor = InputInfo(input);
  if (!tensor.is_variable) return;
  scope_.Set(TensorAt(input), Stored(Reshape(value, ShapeOf(Input(input))), tensor));
}

void Operation::SetResults(const Values& results) const {
  if (std::ssize(results) != output_count()) {
    Fail<FormatError>("it has {} outputs, but computes {}", output_count(), results.size());
  }
  for (int i = 0; i < output_count(); ++i) {
    scope_.Set(op_.outputs[i], Stored(results[i], OutputInfo(i)));
  }
}

bool IsQuantized(const TensorInfo& tensor) {
  const bool narrow = tensor.dtype >= DType::kInt8 && tensor.dtype <= DType::kInt16;
  return narrow && tensor.quantization && tensor.quantization->scales != std::vector{0.0F};
}

Value AsReal(Value x, const TensorInfo& tensor) {
  return IsQuantized(tensor) ? Dequantize(x, *tensor.quantization) : x;
}

Value ZeroOf(const TensorInfo& tensor) {
  if (!IsQuantized(tensor)) return {};
  return Scalar(static_cast<double>(tensor.quantization->zero_points[0]), *tensor.dtype);
}

Activation ActivationOf(schema::FusedActivation fused) {
  switch (fused) {
    case schema::FusedActivation::NONE:
      return {};
    case schema::FusedActivation::RELU:
      return {Activation::kRelu};
    case schema::FusedActivation::RELU_N1_TO_1:
      return Activation::Clamp(-1, 1);
    case schema::FusedActivation::RELU6:
      return Activation::Clamp(0, 6);
    case schema::FusedActivation::TANH:
      return {Activation::kTanh};
    default:
      Fail<UnsupportedError>("it has the fused activation number {}", static_cast<int>(fused));
  }
}

Value Activate(Value x, schema::FusedActivation fused) {
  return vivace::Activate(x, ActivationOf(fused));
}

Size Element(Value vector, int position) {
  const std::optional<Dims> contents = KnownContents(vector);
  if (contents && position < contents->size() && (*contents)[position].known()) {
    return (*contents)[position].value();
  }
  if (vector.node().As<ConcatOp>() != nullptr && contents && position < contents->size()) {
    int64_t first = 0;
    for (const Value part : vector.node().inputs) {
      if (first == position && part.size(0) == 1) return ScalarIn(part);
      first += part.size(0);
    }
  }
  return At(vector, 0, position);
}

}  // namespace vivace::tflite
