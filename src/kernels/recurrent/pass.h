#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/recurrent/layer.h"
#include "kernels/recurrent/recurrent.h"

namespace vivace {

// One direction's walk through time, for a few rows of the batch.
//
// Time is taken in chunks. The inputs of a chunk's unmasked steps are listed, a slot for each row
// and step, and projected in one product. Each step then adds the recurrent product to its slots
// and updates the state. So a masked step costs nothing, and scratch memory is bounded.
class RecurrentPass {
 public:
  // Enough to use each weight many times, and a multiple of every tile's height.
  static constexpr int64_t kMaxRows = 24;

  static size_t ScratchBytes(const RecurrentLayer& layer);

  // Loads the initial state of `rows` rows, from `first_row` on.
  RecurrentPass(const RecurrentLayer& layer, const RecurrentKernel::Call& call, int direction,
                int64_t first_row, int64_t rows, std::byte* scratch);

  // Projects the next chunk and returns its number of steps, which is zero at the end.
  int64_t StartChunk();

  // Takes the chunk's next step.
  void Step();

  // Instead, for a single row: all the chunk's steps, for a RowLoop to take.
  RowSteps TakeChunk();

  // Stores the final state, and the outputs of masked steps.
  void Finish() const;

 private:
  static constexpr int64_t kMaxSlots = 2 * kMaxRows;
  static int64_t Slots(const RecurrentLayer& layer);

  // The index in [batch, steps] of a row's nth step.
  int64_t Position(int64_t row, int64_t step) const {
    return (first_row_ + row) * call_.steps + (weights_.reverse ? call_.steps - 1 - step : step);
  }
  const float* Input(int64_t position) const {
    return call_.input + (call_.ids ? call_.ids[position] : position) * layer_.cell.features;
  }
  float* State(int64_t row) const { return state_ + row * 3 * layer_.cell.padded_units; }
  int64_t ListSlots(int64_t steps);
  void MultiplyState(const CellRows& rows) const;
  void FillMaskedOutputs() const;

  const RecurrentLayer& layer_;
  const RecurrentLayer::Direction& weights_;
  const RecurrentKernel::Call& call_;
  const RecurrentKernel::Buffers& buffers_;
  int64_t first_row_;
  int64_t rows_;
  int64_t chunk_steps_;

  float* state_;      // [rows, 3 * padded_units]
  float* recurrent_;  // [rows, gate_stride]
  float* gates_;      // [slots, gate_stride]

  int64_t step_ = 0;
  int64_t chunk_end_ = 0;
  int64_t slots_ = 0;           // In this chunk.
  int64_t slot_ = 0;            // The first of this step.
  const int* count_ = nullptr;  // This step's element of counts_.
  bool prefetching_ = false;
  int counts_[kMaxSlots];  // For each step of the chunk, its number of slots.
  const float* inputs_[kMaxSlots];
  const float* upcoming_[kMaxSlots];
  float* states_[kMaxSlots];
  float* outputs_[kMaxSlots];
};

}  // namespace vivace
