#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "base/activation.h"
#include "kernels/isa.h"

namespace vivace {

struct RecurrentLayer;

// An LSTM, GRU or simple RNN in one or two directions, with its weights packed. Immutable, so
// threads may share one. Below, G is the number of gates, and all arrays are dense.
class RecurrentKernel {
 public:
  static constexpr int kMaxDirections = 2;

  enum class Cell : uint8_t {
    kSimple,          // G = 1.
    kLstm,            // G = 4: input, forget, candidate, output.
    kGru,             // G = 3: update, reset, candidate. Resets after the recurrent product.
    kGruResetBefore,  // The same gates, but resets the state before that product.
  };

  struct Options {
    Cell cell = Cell::kLstm;
    int64_t features = 0;
    int64_t units = 0;
    Activation activation = {Activation::kTanh};
    Activation recurrent_activation = {Activation::kSigmoid};
    float cell_clip = 0;  // If positive, an LSTM's c is clamped to this size.
    // A masked step carries the state. Its output is zero if this is set, and otherwise the
    // previous output, which is zero before the first step that is not masked.
    bool zero_masked_output = false;
    bool exact_gates = false;  // A sigmoid keeps its relative accuracy near 0, which is slower.
  };

  struct Weights {
    const float* kernel = nullptr;            // [features, G * units]
    const float* recurrent_kernel = nullptr;  // [units, G * units]
    const float* bias = nullptr;              // [G * units], or null.
    const float* recurrent_bias = nullptr;    // [G * units], or null. Only for kGru.
    bool reverse = false;                     // Runs from the last step to the first.
  };

  // One direction's part of a call. Any may be null; a missing initial state is zero. A final state
  // may be written over the initial one. Only an LSTM has c.
  struct Buffers {
    const float* initial_h = nullptr;  // [batch, units]
    const float* initial_c = nullptr;
    float* sequence = nullptr;  // [batch, steps, units], at the input's time index.
    float* final_h = nullptr;   // [batch, units]
    float* final_c = nullptr;
  };

  struct Call {
    int64_t batch = 0;
    int64_t steps = 0;
    // [batch, steps, features]; or, with `ids`, a table of rows of that many features.
    const float* input = nullptr;
    const int32_t* ids = nullptr;  // [batch, steps], or null. The caller has checked their range.
    const bool* mask = nullptr;    // [batch, steps], or null. False skips a step.
    std::array<Buffers, kMaxDirections> directions = {};
  };

  // Copies the weights of one or two directions.
  RecurrentKernel(const Options& options, std::span<const Weights> directions,
                  Isa isa = ActiveIsa());

  // Has a bound that depends on neither `batch` nor `steps`, and never falls as they grow.
  size_t ScratchBytes(int64_t batch, int64_t steps, int threads) const;

  // `scratch` is aligned to kAlignment.
  void Run(const Call& call, std::byte* scratch, int threads) const;

 private:
  std::shared_ptr<const RecurrentLayer> layer_;
};

}  // namespace vivace
