#include "import/keras/layers/cell.h"
#include "import/keras/layers/common.h"
#include "import/keras/layers/convolution.h"
#include "ops/nn/convolution.h"

namespace vivace::keras {
namespace {

// `x` is (batch, steps, spatial..., channels), or has the channels before the spatial axes.
Shape TapsOf(const Layer& cell, Value x) {
  if (x.rank() < 4) RequireRank(x, 4);
  return cell.Counts("kernel_size", x.rank() - 3);
}

std::vector<Dims> StateDims(const Layer& cell, Value x) {
  const Shape taps = TapsOf(cell, x);
  const Window window = WindowOf(cell, taps).Completed(taps.size());
  const bool channels_first = IsChannelsFirst(cell);
  Dims dims;
  for (int axis = 0; axis < taps.size(); ++axis) {
    dims.push_back(window.OutputSize(axis, x.dim(axis + (channels_first ? 3 : 2)), taps[axis]));
  }
  dims.Insert(channels_first ? 0 : taps.size(), cell.Count("filters"));
  return {dims, dims};
}

SweepResult Run(Layer& cell, const Sweep& given) {
  if (cell.Option("dropout", 0.0) > 0 || cell.Option("recurrent_dropout", 0.0) > 0) {
    cell.RefuseTraining();
  }
  const Shape taps = TapsOf(cell, given.x);
  const int64_t filters = cell.Count("filters");
  const Value frames = ChannelsLast(cell, JoinAxes(given.x, 2));
  Value sums = Convolve(frames, KernelOf(cell, "kernel", taps, frames.dim(-1), 4 * filters),
                        WindowOf(cell, taps));
  if (const Value bias = cell.OptionalWeight("bias", Dims{4 * filters})) sums = sums + bias;

  Sweep sweep = given;
  sweep.x = PartAxes(sums, given.x, 2);
  for (Value& state : sweep.states) state = ChannelsLast(cell, state);
  if (sweep.states.empty()) {
    std::vector<Size> sizes = SizesOf(sweep.x, 0, sweep.x.rank());
    sizes.erase(sizes.begin() + 1);
    sizes.back() = filters;
    sweep.states.assign(2, Fill(MakeShape(sizes), 0, cell.dtype()));
  }
  const Value recurrent_kernel = KernelOf(cell, "recurrent_kernel", taps, filters, 4 * filters);
  const Window window = PaddedToSameSize(cell, {}, taps);
  SweepResult result = Loop(sweep, [&](Value x, const Values& states) {
    return LstmStep(cell, x + Convolve(states[0], recurrent_kernel, window), states[1]);
  });

  if (IsChannelsFirst(cell)) result.sequence = MoveAxis(result.sequence, -1, 2);
  for (Value& state : result.states) state = RestoreChannels(cell, state);
  result.last = result.states[0];
  return result;
}

}  // namespace

const CellKind kConvLstmCell = {StateDims, Run};

}  // namespace vivace::keras
