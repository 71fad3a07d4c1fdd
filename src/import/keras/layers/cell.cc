#include "import/keras/layers/cell.h"

#include "import/keras/layers/cell_dropout.h"
#include "import/keras/layers/common.h"
#include "import/keras/layers/traced.h"
#include "ops/control/control.h"
#include "ops/math/matmul.h"

namespace vivace::keras {
namespace {

// Keras had no other GRU until 2.1.5, so a config without the option means the original one.
Cell::Kind KindOfCell(const Layer& cell) {
  const std::string& name = cell.class_name();
  if (name == "LSTMCell" || name == "CuDNNLSTM") return Cell::kLstm;
  if (name == "SimpleRNNCell") return Cell::kSimple;
  return cell.Option("reset_after", name == "CuDNNGRU") ? Cell::kGruResetAfter : Cell::kGru;
}

std::vector<Dims> PlainStateDims(const Layer& cell, Value /*x*/) {
  return std::vector<Dims>(KindOfCell(cell) == Cell::kLstm ? 2 : 1, Dims{cell.Count("units")});
}

// cuDNN stores the matrix of each gate transposed, under the shape that it has in Keras.
Value FromCudnn(Value kernel, int gates) {
  const int64_t rows = kernel.size(0);
  const Value by_gate = MoveAxis(Reshape(kernel, {rows, gates, -1}), 1, 0);
  return Reshape(Transpose(Reshape(by_gate, {gates, -1, rows}), {2, 0, 1}), {rows, -1});
}

Direction WeightsOf(const Layer& cell, const Cell& form, Dim features) {
  const int64_t units = cell.Count("units");
  const int64_t sums = form.gates() * units;
  Direction weights{.kernel = cell.Weight("kernel", Dims{features, sums}),
                    .recurrent_kernel = cell.Weight("recurrent_kernel", Dims{units, sums})};
  Value biases;
  if (cell.class_name().starts_with("CuDNN")) {
    weights.kernel = FromCudnn(weights.kernel, form.gates());
    weights.recurrent_kernel = FromCudnn(weights.recurrent_kernel, form.gates());
    biases = Reshape(cell.Weight("bias", Dims{2 * sums}), {2, sums});
    if (form.kind == Cell::kLstm) weights.bias = Sum(std::exchange(biases, {}), {0});
  } else if (form.kind == Cell::kGruResetAfter) {
    biases = cell.OptionalWeight("bias", Dims{2, sums});
  } else {
    weights.bias = cell.OptionalWeight("bias", Dims{sums});
  }
  if (biases) {
    weights.bias = At(biases, 0, 0);
    weights.recurrent_bias = At(biases, 0, 1);
  }
  return weights;
}

// x times a kernel, where each gate sees x through a mask of its own, or all through one, or none.
Value MaskedProduct(Value x, const Values& masks, Value kernel) {
  if (masks.size() < 2) return MatMul(masks.empty() ? x : x * masks[0], kernel);
  Values parts = Split(kernel, -1, static_cast<int>(masks.size()));
  for (size_t i = 0; i < parts.size(); ++i) parts[i] = MatMul(x * masks[i], parts[i]);
  return Concat(parts, -1);
}

Value GruStep(Layer& cell, Cell::Kind kind, const Direction& weights, Value from_input, Value h,
              const CellDropout& dropout) {
  const Values input = Split(from_input, -1, 3);
  const Values masks = dropout.ForStep(h);
  Value from_state = MaskedProduct(h, masks, weights.recurrent_kernel);
  const Value seen = masks.empty() ? h : h * masks.back();
  if (weights.recurrent_bias) from_state = from_state + weights.recurrent_bias;
  const Values state = Split(from_state, -1, 3);
  const Value update = Activate(cell, "recurrent_activation", input[0] + state[0]);
  const Value reset = Activate(cell, "recurrent_activation", input[1] + state[1]);
  const Value recalled = kind == Cell::kGruResetAfter
                             ? reset * state[2]
                             : MatMul(reset * seen, Split(weights.recurrent_kernel, -1, 3)[2]);
  return update * (dropout.carries_masked_state() ? seen : h) +
         (1 - update) * Activate(cell, "activation", input[2] + recalled);
}

// For activations that no kernel fuses, such as softmax, and for dropout.
SweepResult RunUnfused(Layer& cell, Cell::Kind kind, const Direction& weights, Sweep sweep,
                       const CellDropout& dropout) {
  if (sweep.states.empty()) {
    const Value zeros = Fill(MakeShape({SizeOf(sweep.x, 0), cell.Count("units")}), 0, cell.dtype());
    sweep.states.assign(kind == Cell::kLstm ? 2 : 1, zeros);
  }
  sweep.x = MaskedProduct(sweep.x, dropout.input(), weights.kernel);
  if (weights.bias) sweep.x = sweep.x + weights.bias;
  return Loop(sweep, [&](Value x, const Values& states) -> Values {
    if (kind == Cell::kGru || kind == Cell::kGruResetAfter)
      return {GruStep(cell, kind, weights, x, states[0], dropout)};
    const Value sums =
        x + MaskedProduct(states[0], dropout.ForStep(states[0]), weights.recurrent_kernel);
    return kind == Cell::kLstm ? LstmStep(cell, sums, states[1])
                               : Values{Activate(cell, "activation", sums)};
  });
}

SweepResult RunPlain(Layer& cell, const Sweep& sweep) {
  RequireRank(sweep.x, 3);
  Cell form{KindOfCell(cell)};
  Direction direction = WeightsOf(cell, form, sweep.x.dim(2));
  const CellDropout dropout(cell, form, sweep.x);
  if (!cell.class_name().starts_with("CuDNN")) {
    const auto activation = FusableActivation(cell, "activation");
    const auto gate_activation = FusableActivation(cell, "recurrent_activation");
    if (!activation || !gate_activation || dropout.drops_state() || dropout.input().size() > 1) {
      return RunUnfused(cell, form.kind, direction, sweep, dropout);
    }
    form.activation = *activation;
    if (form.kind != Cell::kSimple) form.gate_activation = *gate_activation;
  }
  direction.reverse = sweep.reverse;
  if (!sweep.states.empty()) direction.h = sweep.states[0];
  if (sweep.states.size() > 1) direction.c = sweep.states[1];
  const Value x = dropout.input().empty() ? sweep.x : sweep.x * dropout.input()[0];
  const RecurrentResult result = Recurrent(form, x, direction, sweep.mask, sweep.masked_output);
  return {result.sequence, result.h,
          form.kind == Cell::kLstm ? Values{result.h, result.c} : Values{result.h}};
}

std::vector<Dims> StackedStateDims(const Layer& stack, Value x) {
  std::vector<Dims> all;
  for (const Layer::Child& cell : stack.children()) {
    for (const Dims& dims : CellKindOf(*cell.layer).state_dims(*cell.layer, x)) all.push_back(dims);
  }
  return all;
}

// A cell sees only the steps of the one below it, so each can run over the whole sequence in turn.
SweepResult RunStacked(Layer& stack, const Sweep& sweep) {
  if (stack.children().empty()) Fail<FormatError>("it has no cells");
  SweepResult stacked{sweep.x};
  for (const Layer::Child& cell : stack.children()) {
    const CellKind& kind = CellKindOf(*cell.layer);
    Sweep own = sweep;
    own.x = stacked.sequence;
    if (!sweep.states.empty()) {
      const auto first = sweep.states.begin() + std::ssize(stacked.states);
      own.states.assign(first, first + std::ssize(kind.state_dims(*cell.layer, own.x)));
    }
    const SweepResult result = kind.run(*cell.layer, own);
    stacked.sequence = result.sequence;
    stacked.last = result.last;
    stacked.states.insert(stacked.states.end(), result.states.begin(), result.states.end());
  }
  return stacked;
}

}  // namespace

const CellKind& CellKindOf(const Layer& cell) {
  static constexpr CellKind kPlain = {PlainStateDims, RunPlain};
  static constexpr CellKind kStacked = {StackedStateDims, RunStacked};
  const std::string& name = cell.class_name();
  if (!cell.accepts_any_weights()) {
    if (name == "LSTMCell" || name == "GRUCell" || name == "SimpleRNNCell" ||
        name.starts_with("CuDNN"))
      return kPlain;
    if (IsTraced(cell)) return kTracedCell;
    if (name == "ConvLSTMCell") return kConvLstmCell;
    if (name == "StackedRNNCells") return kStacked;
  }
  Fail<UnsupportedError>("its cell is a {}. Pass the whole layer in custom_layers", name);
}

Values LstmStep(Layer& cell, Value sums, Value c) {
  const Values gates = Split(sums, -1, 4);
  const auto gate = [&](int i) { return Activate(cell, "recurrent_activation", gates[i]); };
  const Value next = gate(1) * c + gate(0) * Activate(cell, "activation", gates[2]);
  return {gate(3) * Activate(cell, "activation", next), next};
}

SweepResult Loop(const Sweep& sweep, const StepFunction& step) {
  enum { kCount, kOutputs, kPrevious, kStates };
  const Value steps = SizeOf(sweep.x, 1);
  const Value zeros = ZerosLike(sweep.states[0]);
  Values initial = {Int(0), Fill(MakeShape({steps, ShapeOf(zeros)}), 0, zeros.dtype()), zeros};
  initial.insert(initial.end(), sweep.states.begin(), sweep.states.end());

  const auto body = [&](const Values& carried) {
    const Value time = sweep.reverse ? steps - 1 - carried[kCount] : carried[kCount];
    const Values states(carried.begin() + kStates, carried.end());
    Values next = step(At(sweep.x, 1, time), states);
    Value output = next[0];
    if (sweep.mask) {
      Value live = At(sweep.mask, 1, time);
      while (live.rank() < output.rank()) live = ExpandDims(live, -1);
      output = Select(live, output,
                      sweep.masked_output == MaskedOutput::kZero ? zeros : carried[kPrevious]);
      for (size_t i = 0; i < next.size(); ++i) next[i] = Select(live, next[i], states[i]);
    }
    next.insert(next.begin(),
                {carried[kCount] + 1, SetRow(carried[kOutputs], time, output), output});
    return next;
  };
  const Values last = While(
      initial, [&](const Values& carried) { return Less(carried[kCount], steps); }, body);

  // A loop forgets sizes that later layers may need to know.
  const auto like = [](Value x, Value model) { return Reshape(x, ShapeOf(model)); };
  SweepResult result{MoveAxis(like(last[kOutputs], initial[kOutputs]), 0, 1)};
  for (size_t i = kStates; i < last.size(); ++i) result.states.push_back(like(last[i], initial[i]));
  result.last = result.states[0];
  return result;
}

}  // namespace vivace::keras
