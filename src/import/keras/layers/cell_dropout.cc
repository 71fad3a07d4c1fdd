#include "import/keras/layers/cell_dropout.h"

#include "import/keras/layers/common.h"
#include "import/keras/layers/noise.h"

namespace vivace::keras {
namespace {

// Where cuDNN could run an LSTM or a GRU, TensorFlow's Keras 2 masks the whole input, on any
// device.
bool MasksWholeInput(const Layer& cell, const Cell& form) {
  const Version& version = cell.version();
  const bool is_layer = cell.config().Find("return_sequences") != nullptr;
  return is_layer && !version.AtLeast(3) && !version.standalone &&
         (form.kind == Cell::kLstm || form.kind == Cell::kGruResetAfter) &&
         cell.config()["activation"] == "tanh" &&
         cell.config()["recurrent_activation"] == "sigmoid" &&
         cell.Option("recurrent_dropout", 0.0) == 0 && !cell.Option("unroll", false) &&
         cell.Option("use_bias", true);
}

}  // namespace

CellDropout::CellDropout(const Layer& cell, const Cell& form, Value sequence)
    : dtype_(cell.dtype()) {
  if (!cell.context().training) return;
  const Version& version = cell.version();
  state_rate_ = cell.Option("recurrent_dropout", 0.0);
  // A mask is meant to last for the sequence, but in `predict` TensorFlow 2 draws it in the loop.
  each_step_ = version.AtLeast(2, 3) && !version.AtLeast(3) && !version.standalone &&
               !cell.Option("unroll", false);
  const bool shares_masks =
      (version.AtLeast(3) && !version.AtLeast(3, 8)) || MasksWholeInput(cell, form);
  const bool by_gate =
      cell.Option("implementation", 2) == 1 || (drops_state() && !version.standalone);
  count_ = by_gate && !shares_masks ? form.gates() : 1;
  const Value rows = SizeOf(sequence, 0);
  input_ = Draw(each_step_ ? ShapeOf(sequence) : MakeShape({rows, 1, SizeOf(sequence, 2)}),
                cell.Option("dropout", 0.0));
  if (!each_step_) state_ = Draw(MakeShape({rows, cell.Count("units")}), state_rate_);
}

Values CellDropout::Draw(Value shape, double rate) const {
  Values masks;
  for (int i = 0; rate > 0 && i < count_; ++i) masks.push_back(DropoutMask(shape, rate, dtype_));
  return masks;
}

}  // namespace vivace::keras
