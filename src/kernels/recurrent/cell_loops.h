#pragma once

#include <cstdint>

#include "kernels/elementwise/activator.h"
#include "kernels/recurrent/recurrent.h"

namespace vivace {

// What a cell's loops need to know of their layer.
struct CellConstants {
  int64_t units;
  int64_t features;
  int64_t padded_units;  // A whole number of vectors.
  int64_t gate_stride;   // G * units, rounded up to a whole number of vectors.
  float clip;            // Infinite for none.
  float gate_slope;      // Of a hard sigmoid.
  float gate_offset;
  Activator activation;
  Activator recurrent_activation;
};

// The rows that take part in one step. Gates lie side by side with no padding, and loops read them
// by whole vectors, so a vector past the last row must be readable. Lanes beyond `units` then hold
// junk, which stays in the padding of the state: no product reads it.
struct CellRows {
  int64_t count;
  float* gates;           // [count, gate_stride]: sums of products and biases.
  float* recurrent;       // [count, gate_stride]: a GRU's recurrent product, or its reset state.
  float* const* states;   // For each row, three times `padded_units`: h, then c or spare room.
  float* const* outputs;  // For each row, where else h goes. Null for nowhere.
  const float* const* upcoming;  // For each row, features to prefetch. Null for none.
};

using CellLoop = void (*)(const CellConstants& cell, const CellRows& rows);

struct CellLoops {
  struct Pair {
    CellLoop reset;   // For kGruResetBefore: writes the reset gate times h to `recurrent`.
    CellLoop update;  // Computes the new state.
  };
  Pair (*loops_for)(const RecurrentKernel::Options& options);
};

// Consecutive steps of one row in one direction.
struct RowSteps {
  int64_t count;
  const float* gates;    // [count, gate_stride]: the input's product.
  const float* weights;  // The recurrent matrix in strips, with each gate padded to whole vectors.
  int64_t weight_stride;
  const float* bias;             // A GRU's recurrent bias, padded likewise, or null.
  float* state;                  // As in CellRows.
  float* spare;                  // Room for G * padded_units.
  float* const* outputs;         // For each step; or null.
  const float* const* upcoming;  // For each step; or null.
};

// Advances `count` independent runs.
using RowLoop = void (*)(const CellConstants& cell, const RowSteps* runs, int count);

// With a batch of one, a step is too short to be split into calls. These loops multiply and update
// in one, with the gates in registers.
struct RowLoops {
  // Null unless the cell and its activations are common ones.
  RowLoop (*loop_for)(const RecurrentKernel::Options& options);
};

// Recurrent matrices of up to this many weights stay in the first-level cache.
inline constexpr int64_t kNarrowRecurrentWeights = 8 << 10;

// Starts to bring `count` floats into cache.
inline __attribute__((always_inline)) void Prefetch(const float* values, int64_t count) {
  for (int64_t i = 0; i < count; i += 16) __builtin_prefetch(values + i);
  __builtin_prefetch(values + count - 1);
}

}  // namespace vivace
