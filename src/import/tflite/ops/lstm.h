#pragma once

#include "import/tflite/operation.h"

namespace vivace::tflite {

// One direction of a fused LSTM op.
struct LstmPass {
  // Where its inputs start: the 17 weights, the two states, and the four scales of layer
  // normalization if the op can have them.
  int weights;
  int states;
  std::optional<int> norms;

  bool reverse = false;
  Activation activation;
  float cell_clip = 0;  // Neither clip applies unless it is positive.
  float projection_clip = 0;
};

// The outputs for `x`, real numbers of shape (batch, steps, features). Updates the states.
Value RunLstm(Operation& op, const LstmPass& pass, Value x);

}  // namespace vivace::tflite
