#include <algorithm>
#include <cstdlib>

#include "base/convert.h"
#include "eval/constants.h"
#include "ops/array/layout.h"
#include "ops/common.h"
#include "ops/math/matmul.h"
#include "ops/nn/convolution.h"
#include "ops/quantized/quantize.h"
#include "passes/match.h"
#include "passes/quantized_match.h"
#include "passes/rules.h"

namespace vivace {
namespace {

// Whatever the input. The weights have the outputs on their first axis.
bool SumsFitInt32(Value weights, int zero) {
  constexpr int64_t kMostWeight = INT32_MAX / 255;
  const int64_t depth = ElementCount(weights.shape()->From(1));
  if (depth * 255 <= kMostWeight) return true;
  const std::optional<Tensor> bytes = EvaluateLiteral(weights);
  for (int64_t output = 0; bytes && output < weights.size(0); ++output) {
    int64_t total = 0;
    for (int64_t k = 0; k < depth; ++k)
      total += std::abs(ByteAt(*bytes, output * depth + k) - zero);
    if (total > kMostWeight) return false;
  }
  return bytes.has_value();
}

// What a product and a convolution share.
struct Linear {
  QuantizedLinearOp op;
  Values inputs;
};

// `node` applies weights, with the outputs on `output_axis`, to its first input.
std::optional<Linear> FindLinear(const Node& node, int output_axis, Value bias,
                                 const ResultScale& result) {
  const std::optional<ByteOperand> x = FindByteOperand(node.input(0));
  const std::optional<ByteConstant> weights = x ? FindByteConstant(node.input(1)) : std::nullopt;
  if (!weights) return std::nullopt;
  std::vector<float> scales = weights->quantization.scales;
  if (scales.size() > 1 && weights->quantization.axis != output_axis) return std::nullopt;
  const Value bytes = MoveAxis(weights->bytes, output_axis, 0);
  const int zero = static_cast<int>(weights->quantization.zero_points[0]);
  for (float& scale : scales) scale *= x->scale.scale;
  if (!IsModest(std::ranges::max(scales), result) || !SumsFitInt32(bytes, zero))
    return std::nullopt;
  scales.resize(bytes.size(0), float{scales[0]});
  const Value factors = Literal(Tensor::Of<float>({bytes.size(0)}, scales));
  return Linear{{x->scale.zero, zero, result}, {x->bytes, bytes, factors, bias}};
}

Value MakeProduct(const Node& node, Value bias, const ResultScale& result) {
  const Transposed transposed = node.As<MatMulOp>()->transposed;
  if (transposed.a || !node.input(1).ranked() || node.input(1).rank() != 2) return {};
  const std::optional<Linear> linear = FindLinear(node, transposed.b ? 0 : 1, bias, result);
  return linear ? Emit(QuantizedDenseOp{linear->op}, linear->inputs, result.dtype) : Value();
}

// If `x` is a picture padded with its zero point, makes that padding the window's.
void AbsorbPadding(Value& x, int zero, Window& window) {
  const Node& node = x.node();
  const auto* pad = node.As<PadOp>();
  if (pad == nullptr || pad->mode != PadMode::kConstant || window.same) return;
  if ((node.input(3) ? UniformValue(node.input(3)) : 0) != zero) return;
  if (!node.input(1).literal() || !node.input(2).literal()) return;
  Window wider = window;
  for (const int side : {1, 2}) {
    const std::vector<int64_t> amounts = ToInts(*node.input(side).literal());
    const auto unfit = [](int64_t amount) { return amount < 0 || amount > INT16_MAX; };
    if (amounts.size() != 4 || amounts[0] != 0 || amounts[3] != 0) return;
    if (std::ranges::any_of(amounts, unfit)) return;
    for (const int axis : {0, 1})
      (side == 1 ? wider.before : wider.after)[axis] += amounts[1 + axis];
  }
  window = wider;
  x = node.input(0);
}

Value MakeConvolution(const Node& node, Value bias, const ResultScale& result) {
  const ConvolutionOp& op = *node.As<ConvolutionOp>();
  const Value x = node.input(op.kX);
  const bool bare =
      !node.input(op.kBias) && !node.input(op.kResidual) && op.activation == Activation();
  if (!bare || op.window.strides.size() != 2 || !x.ranked() || !x.dim(-1).known()) return {};
  // A transposed convolution packs a filter for each place within its strides.
  constexpr int64_t kMostPhases = 1024;
  if (op.transposed &&
      (op.window.dilations != Shape{1, 1} || ElementCount(op.window.strides) > kMostPhases)) {
    return {};
  }
  std::optional<Linear> linear = FindLinear(node, 3, bias, result);
  if (!linear) return {};
  Values& inputs = linear->inputs;
  QuantizedConvolutionOp made = {linear->op, op.window, op.transposed,
                                 x.size(-1) / inputs[op.kWeights].size(-1)};
  if (!op.transposed) AbsorbPadding(inputs[op.kX], made.x_zero, made.window);
  inputs.push_back(node.input(op.kSizes));
  return Emit(made, inputs, result.dtype);
}

}  // namespace

bool MakeQuantizedLinear(Node& node, Rewriter& rewriter) {
  const std::optional<ByteResult> result = FindByteResult(node, rewriter);
  if (!result) return false;
  Value y = result->real;
  Value bias;
  if (const Node& add = y.node();
      IsPlain(add, BinaryFn::kAdd) && IsPerChannel(add.input(1), add.input(0))) {
    y = add.input(0);
    bias = add.input(1);
  }
  const Node* product = rewriter.SoleUseOf<MatMulOp>(y);
  if (product == nullptr && !rewriter.SoleUseOf<ConvolutionOp>(y)) return false;
  if (bias) bias = AsChannels(bias, y);
  const Value made = (product ? MakeProduct : MakeConvolution)(y.node(), bias, result->scale);
  return made && rewriter.Replace(node.output(), made);
}

}  // namespace vivace
