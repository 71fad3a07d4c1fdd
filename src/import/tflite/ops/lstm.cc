#include "import/tflite/ops/lstm.h"

#include <array>

#include "graph/builder.h"
#include "ops/array/gather.h"
#include "ops/array/layout.h"
#include "ops/array/slice.h"
#include "ops/control/control.h"
#include "ops/math/binary.h"
#include "ops/math/matmul.h"
#include "ops/nn/normalize.h"
#include "ops/nn/recurrent.h"
#include "ops/quantized/quantize.h"

namespace vivace::tflite {
namespace {

// Places among a pass's weights. A group has an input for each gate, but the candidate has no
// peephole. Without an input gate, that is one less the forget gate.
enum { kKernels = 0, kRecurrent = 4, kPeepholes = 8, kBiases = 11, kProjection = 15 };
enum { kInput, kForget, kCandidate, kOutput, kGates };
constexpr int kHiddenIntermediate = 4;

// The integer kernel keeps the sums of gates in 16 bits, with 12 of them after the point.
constexpr double kIntegerGateLimit = 8;

using PerGate = std::array<Value, kGates>;

Value Optional(Operation& op, int input, const Shape& order = {}) {
  return op.Has(input) ? op.Weights(input, order) : Value();
}

PerGate ReadGroup(Operation& op, int first, const Shape& order = {}) {
  PerGate group;
  for (int gate = 0; gate < kGates; ++gate) group[gate] = Optional(op, first + gate, order);
  return group;
}

Value Clipped(Value x, double limit) {
  return limit > 0 ? Activate(x, Activation::Clamp(-limit, limit)) : x;
}

// `x` as a tensor would keep it.
Value Rounded(Value x, const TensorInfo& tensor) {
  if (!IsQuantized(tensor)) return x;
  return Dequantize(Quantize(x, *tensor.dtype, *tensor.quantization), *tensor.quantization);
}

class Lstm {
 public:
  Lstm(Operation& op, const LstmPass& pass)
      : op_(op),
        pass_(pass),
        integer_(IsQuantized(op.InputInfo(0))),
        coupled_(!op.Has(pass.weights + kKernels + kInput)),
        kernel_(Join(ReadGroup(op, pass.weights + kKernels, {1, 0}))),
        recurrent_kernel_(Join(ReadGroup(op, pass.weights + kRecurrent, {1, 0}))),
        biases_(ReadGroup(op, pass.weights + kBiases)),
        peepholes_{Optional(op, pass.weights + kPeepholes),
                   Optional(op, pass.weights + kPeepholes + 1), Value(),
                   Optional(op, pass.weights + kPeepholes + 2)},
        norms_(pass.norms ? ReadGroup(op, *pass.norms) : PerGate()),
        projection_(Optional(op, pass.weights + kProjection, {1, 0})),
        projection_bias_(Optional(op, pass.weights + kProjection + 1)) {}

  RecurrentResult Run(Value x) const {
    const Value batch = SizeOf(x, 0);
    const int64_t units = kernel_.size(1) / (coupled_ ? kGates - 1 : kGates);
    const Value h = Reshape(op_.Real(pass_.states), {batch, recurrent_kernel_.size(0)});
    const Value c = Reshape(op_.Real(pass_.states + 1), {batch, units});
    if (integer_ || coupled_ || normalizes() || peepholes_[kOutput] || projection_) {
      return RunStepByStep(x, h, c);
    }
    const Cell cell = {.activation = pass_.activation, .clip = std::max(pass_.cell_clip, 0.0F)};
    return Recurrent(cell, x, {pass_.reverse, kernel_, recurrent_kernel_, Join(biases_), {}, h, c});
  }

 private:
  bool normalizes() const { return static_cast<bool>(norms_[kForget]); }

  Value Join(const PerGate& group) const {
    const Values parts(group.begin() + (coupled_ ? kForget : kInput), group.end());
    if (std::ranges::count(parts, Value()) > 0) Fail<FormatError>("a gate lacks its weights");
    return Concat(parts, -1);
  }

  Value Saturated(Value sums) const {
    return Clipped(sums, integer_ && !normalizes() ? kIntegerGateLimit : 0);
  }

  RecurrentResult RunStepByStep(Value x, Value h, Value c) const {
    Value inputs = MatMul(Transpose(x, {1, 0, 2}), kernel_);
    if (const Value bias = Join(biases_); !normalizes()) inputs = Saturated(inputs + bias);
    const Value steps = SizeOf(inputs, 0);
    const Values last = While(
        {Int(0), h, c, Fill(MakeShape({steps, ShapeOf(h)}), 0, h.dtype())},
        [&](const Values& now) { return Less(now[0], steps); },
        [&](const Values& now) {
          const Value step = pass_.reverse ? steps - 1 - now[0] : now[0];
          const RecurrentResult next = Step(Gather(inputs, step), now[1], now[2]);
          return Values{now[0] + 1, next.h, next.c, SetRow(now[3], step, next.h)};
        });
    return {Transpose(last[3], {1, 0, 2}), last[1], last[2]};
  }

  RecurrentResult Step(Value input, Value h, Value c) const {
    const int first = coupled_ ? kForget : kInput;
    const Values sums = Split(Saturated(input + MatMul(h, recurrent_kernel_)), 1, kGates - first);
    const auto gate = [&](int which) {
      Value sum = sums[which - first];
      if (peepholes_[which]) sum = sum + peepholes_[which] * c;
      if (!norms_[which]) return sum;
      return Standardize(sum, {1}, 1e-8) * norms_[which] + biases_[which];
    };
    const Value forget = Sigmoid(gate(kForget));
    const Value admit = coupled_ ? 1 - forget : Sigmoid(gate(kInput));
    c = forget * c + admit * Activate(gate(kCandidate), pass_.activation);
    c = Rounded(Clipped(c, pass_.cell_clip), op_.InputInfo(pass_.states + 1));
    h = Sigmoid(gate(kOutput)) * Activate(c, pass_.activation);
    if (projection_) h = Project(h);
    return {.h = Rounded(h, op_.InputInfo(pass_.states)), .c = c};
  }

  Value Project(Value h) const {
    if (integer_) h = Rounded(h, op_.IntermediateInfo(kHiddenIntermediate));
    h = MatMul(h, projection_);
    return Clipped(projection_bias_ ? h + projection_bias_ : h, pass_.projection_clip);
  }

  Operation& op_;
  const LstmPass& pass_;
  bool integer_;
  bool coupled_;
  Value kernel_;
  Value recurrent_kernel_;
  PerGate biases_;
  PerGate peepholes_;
  PerGate norms_;
  Value projection_;
  Value projection_bias_;
};

}  // namespace

Value RunLstm(Operation& op, const LstmPass& pass, Value x) {
  const RecurrentResult result = Lstm(op, pass).Run(x);
  op.SetState(pass.states, result.h);
  op.SetState(pass.states + 1, result.c);
  return result.sequence;
}

}  // namespace vivace::tflite
