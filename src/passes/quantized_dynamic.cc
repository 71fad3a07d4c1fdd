#include <algorithm>

#include "kernels/quantized/dynamic.h"
#include "ops/array/layout.h"
#include "ops/array/shape.h"
#include "ops/nn/convolution.h"
#include "ops/quantized/dynamic_dense.h"
#include "passes/match.h"
#include "passes/quantized_match.h"
#include "passes/rules.h"

namespace vivace {
namespace {

// Rounding a row, and scaling its sums, pay only if it meets enough weights.
bool IsWorthRounding(int64_t depth, int64_t outputs) {
  return DynamicGemm::BeatsFloat() && std::min(depth, outputs) >= 64 &&
         depth <= DynamicGemm::kMostDepth;
}

}  // namespace

bool MakeDynamicDense(Node& node, Rewriter& rewriter) {
  const LinearOp* op = node.As<DenseOp>();
  if (IsPointwiseConvolution(node)) op = node.As<ConvolutionOp>();
  if (op == nullptr || node.output().dtype() != DType::kFloat32) return false;
  const Value x = node.input(LinearOp::kX);
  const Value real = node.input(LinearOp::kWeights);
  const Value bias = node.input(LinearOp::kBias);
  if (!real.shape() || !IsWorthRounding(real.size(-2), real.size(-1)) || !x.ranked() ||
      x.dim(-1) != real.size(-2) || (bias && !bias.is_constant())) {
    return false;
  }
  const std::optional<ByteConstant> weights = FindByteConstant(real);
  if (!weights || !weights->dynamic_range || weights->bytes.dtype() != DType::kInt8 ||
      weights->quantization.zero_points[0] != 0) {
    return false;
  }
  std::vector<float> scales = weights->quantization.scales;
  if (scales.size() > 1 && weights->quantization.axis != real.rank() - 1) return false;
  const int64_t outputs = real.size(-1);
  scales.resize(outputs, float{scales[0]});
  const Value bytes = Reshape(MoveAxis(weights->bytes, -1, 0), {outputs, real.size(-2)});
  const Values inputs = {x, bytes, bias, node.input(LinearOp::kResidual),
                         Literal(Tensor::Of<float>({outputs}, scales))};
  return rewriter.Replace(node, RebuildAs(DynamicDenseOp{*op}, node, inputs));
}

}  // namespace vivace
