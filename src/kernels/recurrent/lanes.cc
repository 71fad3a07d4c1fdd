#include "kernels/recurrent/lanes.h"

#include <algorithm>
#include <array>

#include "base/memory.h"
#include "vivace/watch.h"

namespace vivace {
namespace {

using RowPointers = std::array<const float*, kMaxLaneRows>;

int64_t GateFloats(const RecurrentLayer& layer) {
  return RoundUp(layer.directions[0].lane_kernel.outputs, kLaneTileOutputs) * layer.lane_rows;
}

class LanePass {
 public:
  LanePass(const RecurrentLayer& layer, const RecurrentKernel::Call& call, int direction,
           int64_t first_row, int64_t rows, std::byte* scratch)
      : layer_(layer),
        loops_(*layer.lane_loops),
        weights_(layer.directions[direction]),
        call_(call),
        buffers_(call.directions[direction]),
        first_row_(first_row),
        rows_(rows),
        units_(layer.cell.units),
        cell_(layer.cell),
        x_(reinterpret_cast<float*>(scratch)),
        h_(x_ + layer.cell.features * loops_.rows),
        c_(h_ + units_ * loops_.rows),
        gates_(c_ + 2 * units_ * loops_.rows),
        recurrent_(gates_ + GateFloats(layer)) {
    // To the cell's loop, the block is one row of many units.
    cell_.units = cell_.padded_units = units_ * loops_.rows;
  }

  void Run() const {
    LoadState(buffers_.initial_h, h_);
    LoadState(buffers_.initial_c, c_);
    // This step's inputs, and the next two steps', which are on their way into cache.
    std::array<RowPointers, 3> inputs;
    for (int64_t step = 0; step < std::min<int64_t>(2, call_.steps); ++step) {
      ListInputs(step, inputs[step]);
      for (int64_t row = 0; row < rows_; ++row) Prefetch(inputs[step][row], cell_.features);
    }
    for (int64_t step = 0; step < call_.steps; ++step) {
      if (step % 64 == 63) Watch::Check();
      RowPointers& upcoming = inputs[(step + 2) % 3];
      const bool more = step + 2 < call_.steps;
      if (more) ListInputs(step + 2, upcoming);
      loops_.gather(inputs[step % 3].data(), cell_.features, x_);
      Step(more ? upcoming.data() : nullptr);
      StoreState(h_, buffers_.sequence, call_.steps, Time(step));
    }
    StoreState(h_, buffers_.final_h);
    StoreState(c_, buffers_.final_c);
  }

 private:
  int64_t Time(int64_t step) const { return weights_.reverse ? call_.steps - 1 - step : step; }

  // Lanes beyond the last row repeat it.
  void ListInputs(int64_t step, RowPointers& inputs) const {
    int64_t position = first_row_ * call_.steps + Time(step);
    for (int64_t row = 0; row < rows_; ++row, position += call_.steps) {
      inputs[row] = call_.input + (call_.ids ? call_.ids[position] : position) * cell_.features;
      // A prefetch that misses the TLB holds up the core until its page is found. In one burst,
      // those searches overlap. The rest of each row follows during the product.
      __builtin_prefetch(inputs[row]);
    }
    std::fill(inputs.begin() + rows_, inputs.begin() + loops_.rows, inputs[rows_ - 1]);
  }

  void LoadState(const float* initial, float* state) const {
    if (initial == nullptr) {
      std::fill_n(state, units_ * loops_.rows, 0.0f);
      return;
    }
    RowPointers rows;
    for (int64_t row = 0; row < loops_.rows; ++row) {
      rows[row] = initial + (first_row_ + std::min(row, rows_ - 1)) * units_;
    }
    loops_.gather(rows.data(), units_, state);
  }

  // `output` is [batch, steps, units], or null.
  void StoreState(const float* state, float* output, int64_t steps = 1, int64_t time = 0) const {
    if (output == nullptr) return;
    loops_.scatter(state, units_, rows_, output + (first_row_ * steps + time) * units_,
                   steps * units_);
  }

  void Multiply(const LaneMatrix& matrix, const float* input, float* output,
                const float* const* upcoming) const {
    loops_.multiply({matrix.weights.data(), matrix.outputs, matrix.depth, input, output, upcoming,
                     cell_.features});
  }

  void Step(const float* const* upcoming) const {
    Multiply(weights_.lane_kernel, x_, gates_, upcoming);
    if (weights_.lane_recurrent.outputs > 0)
      Multiply(weights_.lane_recurrent, h_, recurrent_, nullptr);
    layer_.loops.update(cell_,
                        {.count = 1, .gates = gates_, .recurrent = recurrent_, .states = &h_});
  }

  const RecurrentLayer& layer_;
  const LaneLoops& loops_;
  const RecurrentLayer::Direction& weights_;
  const RecurrentKernel::Call& call_;
  const RecurrentKernel::Buffers& buffers_;
  int64_t first_row_;
  int64_t rows_;
  int64_t units_;
  CellConstants cell_;

  // h follows x, so that one product can read both.
  float* x_;
  float* h_;
  float* c_;
  float* gates_;
  float* recurrent_;
};

}  // namespace

size_t LaneScratchBytes(const RecurrentLayer& layer) {
  const int64_t floats =
      (layer.cell.features + 3 * layer.cell.units) * layer.lane_rows + 2 * GateFloats(layer);
  return RoundUp(floats * sizeof(float), kAlignment);
}

void RunInLanes(const RecurrentLayer& layer, const RecurrentKernel::Call& call, int direction,
                int64_t first_row, int64_t rows, std::byte* scratch) {
  LanePass(layer, call, direction, first_row, rows, scratch).Run();
}

}  // namespace vivace
