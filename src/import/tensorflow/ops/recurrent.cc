#include "ops/nn/recurrent.h"

#include "import/tensorflow/ops/families.h"
#include "ops/control/control.h"
#include "ops/control/effects.h"
#include "ops/math/matmul.h"

namespace vivace::tensorflow {
namespace {

// Reorders the equal parts of the last axis.
Value InOrder(Value gates, const std::vector<int>& order) {
  const Values parts = Split(gates, -1, static_cast<int>(order.size()));
  Values ordered;
  for (const int part : order) ordered.push_back(parts[part]);
  return Concat(ordered, -1);
}

// cuDNN keeps all weights in one vector: for each layer and direction the matrices for the input
// and then for the state, each (gates * units, inputs); after all of those, two biases for each.
class CudnnWeights {
 public:
  CudnnWeights(Value all, const Cell& cell, int64_t units, int64_t passes)
      : all_(all),
        cell_(cell),
        units_(units),
        width_(Int(units) * Int(cell.gates())),
        next_bias_(SizeOf(all, 0) - width_ * Int(2) * Int(passes)),
        end_(next_bias_) {}

  Direction Next(int64_t inputs) {
    Direction direction = {.kernel = Matrix(inputs), .recurrent_kernel = Matrix(units_)};
    direction.bias = InKerasOrder(Take(next_bias_, width_));
    const Value second = InKerasOrder(Take(next_bias_, width_));
    if (cell_.kind == Cell::kGruResetAfter) direction.recurrent_bias = second;
    if (cell_.kind != Cell::kGruResetAfter) direction.bias = direction.bias + second;
    return direction;
  }

  void CheckAllTaken() const {
    Assert(Equal(next_matrix_, end_), "the number of weights does not fit the layers");
  }

 private:
  Value Take(Value& next, Value count) const {
    const Value first = std::exchange(next, next + count);
    return Slice(all_, 0, first, next);
  }
  Value Matrix(int64_t inputs) {
    return InKerasOrder(
        Transpose(Reshape(Take(next_matrix_, width_ * Int(inputs)), {width_, inputs}), {1, 0}));
  }
  Value InKerasOrder(Value gates) const {
    return cell_.kind == Cell::kGruResetAfter ? InOrder(gates, {1, 0, 2}) : gates;
  }

  Value all_;
  Cell cell_;
  int64_t units_;
  Value width_;
  Value next_matrix_ = Int(0);
  Value next_bias_;
  Value end_;
};

Cell CudnnCell(const Call& op) {
  if (op.Text("input_mode", "linear_input") != "linear_input" || op.Int("num_proj", 0) != 0) {
    Fail<UnsupportedError>("it skips its input's product, or projects its state");
  }
  const std::string mode = op.Text("rnn_mode", "lstm");
  if (mode == "lstm") return {Cell::kLstm};
  if (mode == "gru") return {Cell::kGruResetAfter};
  return {Cell::kSimple, {mode == "rnn_relu" ? Activation::kRelu : Activation::kTanh}};
}

Results CudnnRnn(const Call& op) {
  const Cell cell = CudnnCell(op);
  const bool time_major = op.Flag("time_major", true);
  const int pass_axis = time_major ? 0 : 1;
  const int directions = op.Text("direction") == "bidirectional" ? 2 : 1;
  const Value h = op.Ranked(1, 3);
  const int64_t passes = h.size(pass_axis);
  if (passes > directions && op.Flag("is_training", true) && op.Float("dropout", 0) > 0) {
    Fail<UnsupportedError>("it drops units out");
  }
  if (passes > 1024) Fail<UnsupportedError>("it has {} layers", passes);
  Value x = MoveAxis(op.Ranked(0, 3), 1 - pass_axis, 0);
  const Value mask =
      op.count() > 4 ? Less(Iota(SizeOf(x, 1)), ExpandDims(op.Int64(4), 1)) : Value();

  CudnnWeights weights(op.Ranked(3, 1), cell, h.size(2), passes);
  Values last_h;
  Values last_c;
  for (int64_t pass = 0; pass < passes;) {
    Values sequences;
    for (int side = 0; side < directions; ++side, ++pass) {
      Direction direction = weights.Next(x.size(2));
      direction.reverse = side == 1;
      direction.h = At(h, pass_axis, pass);
      if (cell.kind == Cell::kLstm) direction.c = At(op[2], pass_axis, pass);
      const RecurrentResult result = Recurrent(cell, x, direction, mask, MaskedOutput::kZero);
      sequences.push_back(result.sequence);
      last_h.push_back(result.h);
      last_c.push_back(result.c);
    }
    x = Concat(sequences, 2);
  }
  weights.CheckAllTaken();
  const Refusal reserved =
      op.Refuse(Refusal::kUnsupported, "its reserved outputs are for gradients");
  return {MoveAxis(x, 0, 1 - pass_axis), Stack(last_h, pass_axis), Stack(last_c, pass_axis),
          reserved, reserved};
}

// The gates are input, candidate, forget, output.
Results LstmBlockCell(const Call& op) {
  const Value before = op[1];
  const auto peek = [&](Value gate, Value state, int weights) {
    return op.Flag("use_peephole") ? gate + state * op[weights] : gate;
  };
  const Values gates = Split(MatMul(Concat({op[0], op[2]}, 1), op[3]) + op[7], 1, 4);
  const Value input = Sigmoid(peek(gates[0], before, 4));
  const Value candidate = Tanh(gates[1]);
  const Value forget = Sigmoid(peek(gates[2] + op.Float("forget_bias", 1), before, 5));
  Value state = candidate * input + before * forget;
  if (const double clip = op.Float("cell_clip", 3); clip > 0)
    state = Activate(state, Activation::Clamp(-clip, clip));
  const Value output = Sigmoid(peek(gates[3], state, 6));
  const Value squashed = Tanh(state);
  return {input, state, forget, output, candidate, squashed, squashed * output};
}

Results GruBlockCell(const Call& op) {
  const Value h = op[1];
  const Values gates = Split(Sigmoid(MatMul(Concat({op[0], h}, 1), op[2]) + op[4]), 1, 2);
  const Value candidate = Tanh(MatMul(Concat({op[0], h * gates[0]}, 1), op[3]) + op[5]);
  return {gates[0], gates[1], candidate, gates[1] * h + (1 - gates[1]) * candidate};
}

// The cell at each of the first seq_len_max steps. The rest are zeros.
Results BlockLstm(const Call& op) {
  constexpr int kOutputs = 7;
  const Value x = op.Ranked(1, 3);
  Values initial = {Int(0), op[2], op[3]};
  initial.resize(3 + kOutputs, Fill(MakeShape({SizeOf(x, 0), ShapeOf(op[2])}), 0, x.dtype()));
  const auto turn = [&](const Values& now) {
    Items inputs = {Gather(x, now[0]), now[1], now[2]};
    inputs.insert(inputs.end(), op.items().begin() + 4, op.items().end());
    const Results cell = LstmBlockCell(Call(op.node(), inputs, op.context()));
    Values next = {now[0] + 1, std::get<Value>(cell[1]), std::get<Value>(cell[6])};
    for (int i = 0; i < kOutputs; ++i)
      next.push_back(SetRow(now[3 + i], now[0], std::get<Value>(cell[i])));
    return next;
  };
  const Value steps = op.Int64(0);
  const Values last = While(
      initial, [&](const Values& now) { return Less(now[0], steps); }, turn);
  return Values(last.begin() + 3, last.end());
}

constexpr OpDef kOps[] = {
    {"CudnnRNN CudnnRNNV2 CudnnRNNV3", CudnnRnn,
     "output output_h output_c reserve_space host_reserved"},
    {"LSTMBlockCell", LstmBlockCell, "i cs f o ci co h"},
    {"BlockLSTM", BlockLstm, "i cs f o ci co h"},
    {"GRUBlockCell", GruBlockCell, "r u c h"},
};

}  // namespace

OpTable RecurrentOps() { return kOps; }

}  // namespace vivace::tensorflow
