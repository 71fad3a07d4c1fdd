#include <algorithm>

#include "eval/constants.h"
#include "ops/array/shape.h"
#include "ops/quantized/quantize.h"
#include "passes/quantized_match.h"
#include "passes/rules.h"

namespace vivace {
namespace {

// Whether each element of the node's result is one function of that element of each operand.
bool IsElementwise(const Node& node) {
  if (const auto* op = node.As<DequantizeOp>()) return !op->per_axis();
  // An op on integers can fail on a byte that no call would have given it.
  return node.As<TableOp>() ||
         ((node.As<ActivateOp>() || node.As<UnaryOp>() || node.As<BinaryOp>()) &&
          IsFloat(node.output().dtype()));
}

// The nodes that compute a value from one tensor of bytes, and from constants with one element.
class ByteFunction {
 public:
  bool Find(Value value) {
    constexpr int kMostVisits = 32;
    if (++visits_ > kMostVisits) return false;
    if (value.is_constant()) {
      if (!value.shape() || ElementCount(*value.shape()) != 1) return false;
      constant_rank_ = std::max(constant_rank_, value.rank());
      return true;
    }
    const Node& node = value.node();
    if (node.As<TableOp>()) return Find(node.input(0));
    if (IsElementwise(node)) {
      return std::ranges::all_of(node.inputs, [&](Value input) { return Find(input); });
    }
    if (!source_) source_ = value;
    return value == source_ && IsByte(value.dtype());
  }

  // Null if a constant would add axes to it.
  Value source() const {
    const bool keeps_shape =
        source_ && (constant_rank_ == 0 || (source_.ranked() && source_.rank() >= constant_rank_));
    return keeps_shape ? source_ : Value();
  }

  // Builds `value` again, with the vector `bytes` as its source.
  Value Apply(Value value, Value bytes) const {
    if (value == source_) return bytes;
    if (value.is_constant()) return Reshape(value, Ints({}));
    const Node& node = value.node();
    Values inputs = node.inputs;
    for (size_t i = 0; i < (node.As<TableOp>() ? 1 : inputs.size()); ++i) {
      inputs[i] = Apply(inputs[i], bytes);
    }
    return Rebuild(node, inputs)[0];
  }

 private:
  Value source_;
  int constant_rank_ = 0;
  int visits_ = 0;
};

}  // namespace

bool MakeTable(Node& node, Rewriter& rewriter) {
  const auto* op = node.As<QuantizeOp>();
  if (op == nullptr || !IsByte(op->to) || op->per_axis()) return false;
  ByteFunction function;
  if (!function.Find(node.input(0)) || !function.source()) return false;
  const Value x = function.source();
  const Tensor every = Tensor::Uninitialized(x.dtype(), {256});
  for (int i = 0; i < 256; ++i) SetByte(every, i, i);
  const Value table = Rebuild(node, {function.Apply(node.input(0), Literal(every))})[0];

  const std::optional<Tensor> results = EvaluateLiteral(table);
  const bool identity = results && op->to == x.dtype() &&
                        std::equal(every.bytes(), every.bytes() + 256, results->bytes());
  return rewriter.Replace(node.output(), identity ? x : Emit(TableOp{}, {x, table}, op->to));
}

}  // namespace vivace
