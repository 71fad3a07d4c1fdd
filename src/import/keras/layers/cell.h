#pragma once

#include <functional>

#include "import/keras/layer.h"
#include "ops/nn/recurrent.h"

// Running the cell of a recurrent layer over a batch of sequences.
namespace vivace::keras {

struct Sweep {
  Value x;        // (batch, steps, ...)
  Value mask;     // Null, or (batch, steps).
  Values states;  // To start from, one for each of the cell's. Empty for zeros.
  bool reverse = false;
  MaskedOutput masked_output = MaskedOutput::kPrevious;
};

struct SweepResult {
  Value sequence;  // Each output is at the position of its input, in a reversed sweep too.
  Value last;      // The last state that is also an output. A mask may make the output differ.
  Values states;
};

// What the layers that wrap a cell know of its class.
struct CellKind {
  // The shape of each state, without the batch, for input `x`.
  std::vector<Dims> (*state_dims)(const Layer& cell, Value x);
  SweepResult (*run)(Layer& cell, const Sweep& sweep);
};
extern const CellKind kConvLstmCell;
// Throws UnsupportedError for a cell that is not built in.
const CellKind& CellKindOf(const Layer& cell);

// A loop, for what the Recurrent op does not compute. `step` takes one step of x and the states,
// which must be given, and returns the new states. The first of those is the output.
using StepFunction = std::function<Values(Value x, const Values& states)>;
SweepResult Loop(const Sweep& sweep, const StepFunction& step);

// One step of an LSTM, from the sums that go into its four gates along the last axis.
Values LstmStep(Layer& cell, Value sums, Value c);

}  // namespace vivace::keras
