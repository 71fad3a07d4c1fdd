#include "kernels/recurrent/pass.h"

#include <algorithm>
#include <cstring>

#include "vivace/watch.h"

namespace vivace {
namespace {

using Cell = RecurrentKernel::Cell;

// Input weights up to this many stay in the first-level cache.
constexpr int64_t kSmallKernel = 4 << 10;

// Room for the vector that a cell's loop may read past its last row.
constexpr int64_t kSlack = kAlignment / sizeof(float);

// Copies `count` floats, or writes zeros if there is nothing to copy from.
void CopyOrZero(const float* from, int64_t count, float* to) {
  if (from == nullptr) {
    std::memset(to, 0, count * sizeof(float));
  } else {
    std::memcpy(to, from, count * sizeof(float));
  }
}

bool HasSmallKernel(const RecurrentLayer& layer) {
  return layer.cell.features * layer.cell.gate_stride <= kSmallKernel;
}

}  // namespace

// Small weights are cheap to come back to, so short chunks keep the gates in cache beside them.
int64_t RecurrentPass::Slots(const RecurrentLayer& layer) {
  return HasSmallKernel(layer) ? kMaxRows : kMaxSlots;
}

size_t RecurrentPass::ScratchBytes(const RecurrentLayer& layer) {
  const CellConstants& cell = layer.cell;
  const int64_t floats =
      kMaxRows * 3 * cell.padded_units + (kMaxRows + Slots(layer)) * cell.gate_stride + kSlack;
  return RoundUp(floats * sizeof(float), kAlignment);
}

RecurrentPass::RecurrentPass(const RecurrentLayer& layer, const RecurrentKernel::Call& call,
                             int direction, int64_t first_row, int64_t rows, std::byte* scratch)
    : layer_(layer),
      weights_(layer.directions[direction]),
      call_(call),
      buffers_(call.directions[direction]),
      first_row_(first_row),
      rows_(rows),
      chunk_steps_(Slots(layer) / rows),
      state_(reinterpret_cast<float*>(scratch)),
      recurrent_(State(rows)),
      gates_(recurrent_ + std::max(rows * layer.cell.gate_stride, 4 * layer.cell.padded_units)) {
  const int64_t units = layer.cell.units;
  CopyOrZero(nullptr, recurrent_ - state_, state_);
  for (int64_t row = 0; row < rows; ++row) {
    const int64_t at = (first_row + row) * units;
    if (buffers_.initial_h) CopyOrZero(buffers_.initial_h + at, units, State(row));
    if (buffers_.initial_c) {
      CopyOrZero(buffers_.initial_c + at, units, State(row) + layer.cell.padded_units);
    }
  }
  if (call.ids == nullptr) return;
  for (int64_t step = 0; step < std::min(chunk_steps_, call.steps); ++step) {
    for (int64_t row = 0; row < rows; ++row) {
      Prefetch(Input(Position(row, step)), layer.cell.features);
    }
  }
}

int64_t RecurrentPass::ListSlots(int64_t steps) {
  const int64_t units = layer_.cell.units;
  const int64_t last = call_.steps - 1;
  // Rows of a table, or of a batch, are too far apart for the CPU to see them coming.
  prefetching_ = step_ + steps <= last && (call_.ids != nullptr || rows_ > 1);
  int64_t slot = 0;
  for (int64_t i = 0; i < steps; ++i) {
    const int64_t first_slot = slot;
    int64_t position = Position(0, step_ + i);
    const int64_t ahead = Position(0, std::min(step_ + i + steps, last)) - position;
    for (int64_t row = 0; row < rows_; ++row, position += call_.steps) {
      if (call_.mask && !call_.mask[position]) continue;
      inputs_[slot] = Input(position);
      states_[slot] = State(row);
      if (prefetching_) upcoming_[slot] = Input(position + ahead);
      if (buffers_.sequence) outputs_[slot] = buffers_.sequence + position * units;
      ++slot;
    }
    counts_[i] = static_cast<int>(slot - first_slot);
  }
  return slot;
}

int64_t RecurrentPass::StartChunk() {
  const int64_t steps = std::min(chunk_steps_, call_.steps - step_);
  if (steps == 0) return 0;
  if (step_ > 0) Watch::Check();
  GemmBlock product = weights_.kernel.Block();
  product.rows = slots_ = ListSlots(steps);
  product.columns = layer_.cell.gate_stride;
  product.input_rows = inputs_;
  product.output = gates_;
  product.output_stride = layer_.cell.gate_stride;
  if (product.rows > 0) weights_.kernel.plan().Sweep(product, false);
  chunk_end_ = step_ + steps;
  slot_ = 0;
  count_ = counts_;
  return steps;
}

RowSteps RecurrentPass::TakeChunk() {
  step_ = chunk_end_;
  const GemmBlock product = (weights_.padded ? *weights_.padded : weights_.recurrent).Block();
  return {.count = slots_,
          .gates = gates_,
          .weights = product.weights,
          .weight_stride = product.weight_stride,
          .bias = product.bias,
          .state = state_,
          .spare = recurrent_,
          .outputs = buffers_.sequence ? outputs_ : nullptr,
          .upcoming = prefetching_ ? upcoming_ : nullptr};
}

void RecurrentPass::Step() {
  const CellRows rows = {.count = *count_++,
                         .gates = gates_ + slot_ * layer_.cell.gate_stride,
                         .recurrent = recurrent_,
                         .states = states_ + slot_,
                         .outputs = buffers_.sequence ? outputs_ + slot_ : nullptr,
                         .upcoming = prefetching_ ? upcoming_ + slot_ : nullptr};
  if (rows.count > 0) {
    MultiplyState(rows);
    layer_.loops.update(layer_.cell, rows);
  }
  slot_ += rows.count;
  ++step_;
}

void RecurrentPass::MultiplyState(const CellRows& rows) const {
  const CellConstants& cell = layer_.cell;
  const bool apart = layer_.options.cell == Cell::kGru;
  const bool backwards = step_ % 2 != 0;

  GemmBlock product = weights_.recurrent.Block();
  product.rows = rows.count;
  if (!weights_.candidate) product.columns = cell.gate_stride;
  product.input_rows = rows.states;
  product.addend = apart ? nullptr : rows.gates;
  product.output = apart ? rows.recurrent : rows.gates;
  product.output_stride = cell.gate_stride;
  weights_.recurrent.plan().Sweep(product, backwards);
  if (!weights_.candidate) return;

  layer_.loops.reset(cell, rows);
  product = weights_.candidate->Block();
  product.rows = rows.count;
  product.input = rows.recurrent;
  product.addend = product.output = rows.gates + 2 * cell.units;
  product.input_stride = product.output_stride = cell.gate_stride;
  weights_.candidate->plan().Sweep(product, backwards);
}

void RecurrentPass::FillMaskedOutputs() const {
  const int64_t units = layer_.cell.units;
  for (int64_t row = 0; row < rows_; ++row) {
    const float* previous = nullptr;
    for (int64_t step = 0; step < call_.steps; ++step) {
      const int64_t position = Position(row, step);
      float* output = buffers_.sequence + position * units;
      if (!call_.mask[position]) {
        CopyOrZero(previous, units, output);
      } else if (!layer_.options.zero_masked_output) {
        previous = output;
      }
    }
  }
}

void RecurrentPass::Finish() const {
  if (call_.mask != nullptr && buffers_.sequence) FillMaskedOutputs();
  const int64_t units = layer_.cell.units;
  for (int64_t row = 0; row < rows_; ++row) {
    const int64_t at = (first_row_ + row) * units;
    if (buffers_.final_h) CopyOrZero(State(row), units, buffers_.final_h + at);
    if (buffers_.final_c) {
      CopyOrZero(State(row) + layer_.cell.padded_units, units, buffers_.final_c + at);
    }
  }
}

}  // namespace vivace
