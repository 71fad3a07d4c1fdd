#pragma once

#include "import/keras/layer.h"
#include "ops/nn/recurrent.h"

namespace vivace::keras {

// What a cell that is called with training=True multiplies its input and its state by. Each list
// has a mask for each gate, or one for all of them, or none.
class CellDropout {
 public:
  CellDropout(const Layer& cell, const Cell& form, Value sequence);

  const Values& input() const { return input_; }  // They broadcast with the sequence.
  bool drops_state() const { return state_rate_ > 0; }
  Values ForStep(Value state) const {
    return each_step_ ? Draw(ShapeOf(state), state_rate_) : state_;
  }
  // As a GRU of Keras 3.0 to 3.7 does.
  bool carries_masked_state() const { return count_ == 1; }

 private:
  Values Draw(Value shape, double rate) const;

  DType dtype_;
  double state_rate_ = 0;
  int count_ = 1;
  bool each_step_ = false;
  Values input_;
  Values state_;
};

}  // namespace vivace::keras
