#pragma once

#include <vector>

#include "base/activation.h"
#include "graph/graph.h"
#include "ops/array/gather.h"

namespace vivace {

// A recurrent cell, with Keras's equations and order of gates.
struct Cell {
  enum Kind : uint8_t {
    kLstm,           // Gates: input, forget, candidate, output.
    kGru,            // Gates: update, reset, candidate. The reset gate scales the state.
    kGruResetAfter,  // The reset gate scales the state's product, and its bias.
    kSimple,
  };

  Kind kind = kLstm;
  Activation activation = {Activation::kTanh};
  Activation gate_activation = {Activation::kSigmoid};
  double clip = 0;  // If positive, an LSTM's cell state is kept within plus and minus this.
  bool exact_gates = false;  // A gate that is nearly shut must not round to 0. Set by a pass.

  int gates() const { return kind == kLstm ? 4 : kind == kSimple ? 1 : 3; }
  friend bool operator==(const Cell&, const Cell&) = default;
};

// One pass of a cell over the steps. The values after the two kernels are optional.
struct Direction {
  bool reverse = false;    // Starts at the last step.
  Value kernel;            // (features, gates * units)
  Value recurrent_kernel;  // (units, gates * units)
  Value bias;              // (gates * units)
  Value recurrent_bias;    // (gates * units), for kGruResetAfter alone.
  Value h;                 // (batch, units): the state to start from. Zero by default.
  Value c;                 // The same, for an LSTM's cell state.
};

// On a step whose mask is false the state is carried over, and the output is one of these.
enum class MaskedOutput : uint8_t {
  kPrevious,  // The last output, or zeros (not the initial state) if there has been none.
  kZero,
};

struct RecurrentResult {
  // (batch, steps, units). Each output is at the position of its input, in a reversed pass too:
  // Keras's go_backwards is the Reverse of this.
  Value sequence;
  Value h;  // (batch, units): the final state.
  Value c;  // For an LSTM. Of shape (batch, 0) for other cells.
};

// Runs a cell over `x`, of shape (batch, steps, features). `mask` is null, or bools of shape
// (batch, steps). Passes drop an unused sequence, and join two directions over one input.
RecurrentResult Recurrent(const Cell& cell, Value x, const Direction& direction, Value mask = {},
                          MaskedOutput masked_output = MaskedOutput::kPrevious);

struct RecurrentOp {
  static constexpr OpTraits kTraits = {.name = "Recurrent"};
  // The inputs, of which the second group repeats for each direction. With a table, x holds
  // indices of its rows, of shape (batch, steps).
  enum { kX, kTable, kMask, kSharedInputs };
  enum {
    kKernel,
    kRecurrentKernel,
    kBias,
    kRecurrentBias,
    kInitialH,
    kInitialC,
    kInputsPerDirection
  };
  // The outputs, which repeat for each direction.
  enum { kSequence, kH, kC, kOutputsPerDirection };
  static int InputOf(int direction, int role) {
    return kSharedInputs + direction * kInputsPerDirection + role;
  }
  static int OutputOf(int direction, int role) { return direction * kOutputsPerDirection + role; }

  Cell cell;
  std::vector<bool> reverse;  // For each direction: one or two, with as many units.
  MaskedOutput masked_output = MaskedOutput::kPrevious;
  bool sequences = true;                         // If not, the sequence outputs have no steps.
  OutOfRange out_of_range = OutOfRange::kError;  // For the indices of a table.

  int directions() const { return static_cast<int>(reverse.size()); }
  std::string Attributes() const;
  void Infer(Inference& shapes) const;
  void Evaluate(Frame& frame) const;
  bool KeepsRowsApart(const Node& node) const;
};

}  // namespace vivace
