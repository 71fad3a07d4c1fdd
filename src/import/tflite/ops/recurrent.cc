// The fused recurrent ops. Their states are inputs, which they update.

#include "ops/nn/recurrent.h"

#include "import/tflite/op_table.h"
#include "import/tflite/ops/lstm.h"
#include "ops/array/layout.h"
#include "ops/array/slice.h"
#include "ops/math/binary.h"
#include "ops/math/matmul.h"
#include "ops/math/reduce.h"

namespace vivace::tflite {
namespace {

// From the op's layout to (batch, steps, features), or back.
template <typename Options>
Value Arranged(Value sequence, const Options& options) {
  return options.time_major() ? Transpose(sequence, {1, 0, 2}) : sequence;
}

template <typename Options>
Values BothDirections(Value forward, Value backward, const Options& options) {
  if (options.merge_outputs()) return {Arranged(Concat({forward, backward}, 2), options)};
  return {Arranged(forward, options), Arranged(backward, options)};
}

void RefuseSecondSequence(const Operation& op, int input) {
  if (op.Has(input)) Fail<UnsupportedError>("it has an auxiliary input");
}

template <typename Options>
Value LstmWith(const Options& options, Operation& op, LstmPass pass, Value x) {
  const bool integer = IsQuantized(op.InputInfo(0));  // That kernel has only tanh.
  pass.activation = ActivationOf(integer ? schema::FusedActivation::TANH : options.activation());
  pass.cell_clip = options.cell_clip();
  pass.projection_clip = options.proj_clip();
  return RunLstm(op, pass, x);
}

constexpr LstmPass kOnlyPass = {.weights = 1, .states = 18, .norms = 20};

Value LstmStep(Operation& op) {
  const auto& options = op.Options<schema::Lstm>();
  if (options.kernel_type() != 0) Fail<UnsupportedError>("it uses the basic kernel");
  return Squeeze(LstmWith(options, op, kOnlyPass, ExpandDims(op.Real(0), 1)), {1});
}

Value SequenceLstm(Operation& op) {
  const auto& options = op.Options<schema::SequenceLstm>();
  if (options.diagonal_recurrent_tensors()) {
    Fail<UnsupportedError>("its recurrent weights are diagonal");
  }
  return Arranged(LstmWith(options, op, kOnlyPass, Arranged(op.Real(0), options)), options);
}

Values BidirectionalLstm(Operation& op) {
  const auto& options = op.Options<schema::BidirectionalLstm>();
  RefuseSecondSequence(op, 39);
  const Value x = Arranged(op.Real(0), options);
  const Value forward = LstmWith(options, op, {.weights = 1, .states = 35}, x);
  const Value backward = LstmWith(options, op, {.weights = 18, .states = 37, .reverse = true}, x);
  return BothDirections(forward, backward, options);
}

// The kernel, the recurrent kernel, the bias and the state are the inputs from `first` on.
Value RunRnn(Operation& op, int first, schema::FusedActivation activation, Value x,
             bool reverse = false) {
  const RecurrentResult result =
      Recurrent({.kind = Cell::kSimple, .activation = ActivationOf(activation)}, x,
                {.reverse = reverse,
                 .kernel = op.Weights(first, {1, 0}),
                 .recurrent_kernel = op.Weights(first + 1, {1, 0}),
                 .bias = op.Input(first + 2),
                 .h = op.Input(first + 3)});
  op.SetState(first + 3, result.h);
  return result.sequence;
}

Value RnnStep(Operation& op) {
  const Value x = ExpandDims(op.Input(0), 1);
  return Squeeze(RunRnn(op, 1, op.Options<schema::Rnn>().activation(), x), {1});
}

Value SequenceRnn(Operation& op) {
  const auto& options = op.Options<schema::SequenceRnn>();
  return Arranged(RunRnn(op, 1, options.activation(), Arranged(op.Input(0), options)), options);
}

Values BidirectionalRnn(Operation& op) {
  const auto& options = op.Options<schema::BidirectionalRnn>();
  RefuseSecondSequence(op, 9);
  const Value x = Arranged(op.Input(0), options);
  const Value forward = RunRnn(op, 1, options.activation(), x);
  return BothDirections(forward, RunRnn(op, 5, options.activation(), x, true), options);
}

// Each filter remembers its latest responses and weighs them by age. A unit sums `rank` filters.
Value Svdf(Operation& op) {
  enum { kX, kFeatureWeights, kTimeWeights, kBias, kState };
  const auto& options = op.Options<schema::Svdf>();
  const Value batch = SizeOf(op.Input(kX), 0);
  const Value by_age = op.Weights(kTimeWeights);
  const auto memory = [&] { return Reshape(op.Real(kState), {batch, ShapeOf(by_age)}); };
  if (!op.InputInfo(kState).is_variable) Fail<FormatError>("its state is not a variable");

  const Value responses = MatMul(op.Real(kX), op.Weights(kFeatureWeights, {1, 0}));
  op.SetState(kState, Concat({Slice(memory(), 2, 1), ExpandDims(responses, 2)}, 2));
  const Value filters = Sum(memory() * by_age, {2});
  const Value y = op.AddBias(Sum(Reshape(filters, {batch, -1, options.rank()}), {2}), kBias, kState,
                             kTimeWeights);
  return IsQuantized(op.OutputInfo()) ? y : Activate(y, options.activation());
}

constexpr OpKind kOps[] = {
    {"BIDIRECTIONAL_SEQUENCE_LSTM", BidirectionalLstm},
    {"BIDIRECTIONAL_SEQUENCE_RNN", BidirectionalRnn},
    {"LSTM", LstmStep},
    {"RNN", RnnStep},
    {"SVDF", Svdf},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM", SequenceLstm},
    {"UNIDIRECTIONAL_SEQUENCE_RNN", SequenceRnn},
};

}  // namespace

OpTable RecurrentOps() { return kOps; }

}  // namespace vivace::tflite
