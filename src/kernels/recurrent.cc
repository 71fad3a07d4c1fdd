#include "kernels/recurrent.h"

#include <algorithm>

#include "base/thread_pool.h"
#include "kernels/recurrent_layer.h"
#include "kernels/recurrent_pass.h"
#include "kernels/split.h"

namespace vivace {
namespace {

int64_t RowBlocks(int64_t batch) { return DivideRoundingUp(batch, RecurrentPass::kMaxRows); }

// A task is one direction of one block of rows.
int64_t Tasks(const RecurrentLayer& layer, int64_t batch) {
  return RowBlocks(batch) * std::ssize(layer.directions);
}

int Workers(const RecurrentLayer& layer, int64_t batch, int64_t steps, int threads) {
  const CellConstants& cell = layer.cell;
  constexpr int64_t kWorkPerGate = 24;
  const double work = static_cast<double>(batch) * steps * layer.directions.size() *
                      cell.gate_stride * (cell.features + cell.units + kWorkPerGate);
  return static_cast<int>(std::min<int64_t>(ThreadsWorthUsing(work, threads), Tasks(layer, batch)));
}

// A step over few values mostly waits on its own results. Two directions then run best in turns, as
// long as the weights of both stay in the first-level cache.
bool RunsBestInTurns(const RecurrentLayer& layer, int64_t batch) {
  return layer.directions.size() == 2 && batch <= 4 &&
         layer.cell.units * layer.cell.gate_stride <= 4 << 10;
}

template <typename... Passes>
void RunToEnd(Passes&&... passes) {
  while (const int64_t steps = (passes.StartChunk(), ...)) {
    for (int64_t step = 0; step < steps; ++step) {
      (passes.MultiplyState(), ...);
      (passes.UpdateState(), ...);
    }
  }
  (passes.Finish(), ...);
}

}  // namespace

RecurrentKernel::RecurrentKernel(const Options& options, std::span<const Weights> directions,
                                 Isa isa)
    : layer_(std::make_shared<RecurrentLayer>(options, directions, isa)) {}

size_t RecurrentKernel::ScratchBytes(int64_t batch, int64_t steps, int threads) const {
  const int64_t passes =
      std::max<int64_t>(Workers(*layer_, batch, steps, threads), std::ssize(layer_->directions));
  return passes * RecurrentPass::ScratchBytes(*layer_);
}

void RecurrentKernel::Run(const Call& call, std::byte* scratch, int threads) const {
  const RecurrentLayer& layer = *layer_;
  if (call.batch == 0 || layer.cell.units == 0) return;
  const size_t pass_bytes = RecurrentPass::ScratchBytes(layer);
  const int workers = Workers(layer, call.batch, call.steps, threads);
  if (workers == 1 && RunsBestInTurns(layer, call.batch)) {
    return RunToEnd(RecurrentPass(layer, call, 0, 0, call.batch, scratch),
                    RecurrentPass(layer, call, 1, 0, call.batch, scratch + pass_bytes));
  }
  // The directions of a block follow each other, so that the second finds the inputs in cache.
  const int64_t directions = std::ssize(layer.directions);
  ParallelFor(workers, Tasks(layer, call.batch), [&](int64_t task, int worker) {
    const int64_t row = task / directions * RecurrentPass::kMaxRows;
    RunToEnd(RecurrentPass(layer, call, static_cast<int>(task % directions), row,
                           std::min(RecurrentPass::kMaxRows, call.batch - row),
                           scratch + worker * pass_bytes));
  });
}

}  // namespace vivace
