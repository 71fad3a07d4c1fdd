#include "kernels/recurrent/recurrent.h"

#include <algorithm>

#include "base/thread_pool.h"
#include "kernels/recurrent/lanes.h"
#include "kernels/recurrent/layer.h"
#include "kernels/recurrent/pass.h"
#include "kernels/split.h"

namespace vivace {
namespace {

using Call = RecurrentKernel::Call;

// A block too small for the lanes fits a RecurrentPass.
static_assert(3 * kMaxLaneRows <= 4 * RecurrentPass::kMaxRows);

int Workers(const RecurrentLayer& layer, int64_t batch, int64_t steps, int threads) {
  constexpr int64_t kWorkPerGate = 24;
  const CellConstants& cell = layer.cell;
  const int64_t rows = batch * std::ssize(layer.directions);
  const double work = static_cast<double>(rows) * steps * cell.gate_stride *
                      (cell.features + cell.units + kWorkPerGate);
  return static_cast<int>(std::min<int64_t>(ThreadsWorthUsing(work, threads), rows));
}

size_t PassBytes(const RecurrentLayer& layer) {
  return std::max(RecurrentPass::ScratchBytes(layer), LaneScratchBytes(layer));
}

bool FitsFirstLevelCache(const RecurrentLayer& layer, int64_t directions) {
  return directions * layer.cell.units * layer.cell.gate_stride <= kNarrowRecurrentWeights;
}

// How many rows go through time together. It must not depend on the thread count.
int64_t BlockRows(const RecurrentLayer& layer, const Call& call) {
  // Rows share nothing but loads of weights, which for a few narrow ones saves too little.
  if (layer.row_loop && call.batch <= 3 && FitsFirstLevelCache(layer, 1)) return 1;
  const bool lanes = layer.lane_rows > 0 && call.mask == nullptr;
  return lanes ? layer.lane_rows : RecurrentPass::kMaxRows;
}

// One row, in one or two directions.
template <typename... Passes>
void RunRow(const RecurrentLayer& layer, Passes&&... passes) {
  while ((passes.StartChunk(), ...) > 0) {
    const RowSteps runs[] = {passes.TakeChunk()...};
    layer.row_loop(layer.cell, runs, sizeof...(passes));
  }
  (passes.Finish(), ...);
}

void RunBlock(const RecurrentLayer& layer, const Call& call, int direction, int64_t first_row,
              int64_t rows, std::byte* scratch) {
  // Lanes cost the same whether or not they hold a row.
  if (layer.lane_rows > 0 && call.mask == nullptr && 4 * rows >= 3 * layer.lane_rows) {
    return RunInLanes(layer, call, direction, first_row, rows, scratch);
  }
  RecurrentPass pass(layer, call, direction, first_row, rows, scratch);
  if (rows == 1 && layer.row_loop) return RunRow(layer, pass);
  while (int64_t steps = pass.StartChunk()) {
    for (; steps > 0; --steps) pass.Step();
  }
  pass.Finish();
}

}  // namespace

RecurrentKernel::RecurrentKernel(const Options& options, std::span<const Weights> directions,
                                 Isa isa)
    : layer_(std::make_shared<RecurrentLayer>(options, directions, isa)) {}

size_t RecurrentKernel::ScratchBytes(int64_t batch, int64_t steps, int threads) const {
  const int64_t workers = Workers(*layer_, batch, steps, threads);
  return std::max(workers, std::ssize(layer_->directions)) * PassBytes(*layer_);
}

void RecurrentKernel::Run(const Call& call, std::byte* scratch, int threads) const {
  const RecurrentLayer& layer = *layer_;
  if (layer.cell.units == 0) return;
  const size_t pass_bytes = PassBytes(layer);
  const int workers = Workers(layer, call.batch, call.steps, threads);
  const int64_t block_rows = BlockRows(layer, call);
  const int64_t directions = std::ssize(layer.directions);
  // On one thread, two directions hide each other's waits. The arithmetic is the same.
  if (block_rows == 1 && directions == 2 && workers == 1 && FitsFirstLevelCache(layer, 2)) {
    for (int64_t row = 0; row < call.batch; ++row) {
      RunRow(layer, RecurrentPass(layer, call, 0, row, 1, scratch),
             RecurrentPass(layer, call, 1, row, 1, scratch + pass_bytes));
    }
    return;
  }
  // The directions of a block follow each other, so that the second finds the inputs in cache.
  const int64_t tasks = DivideRoundingUp(call.batch, block_rows) * directions;
  ParallelFor(workers, tasks, [&](int64_t task, int worker) {
    const int64_t row = task / directions * block_rows;
    RunBlock(layer, call, static_cast<int>(task % directions), row,
             std::min(block_rows, call.batch - row), scratch + worker * pass_bytes);
  });
}

}  // namespace vivace
