#include "kernels/recurrent_layer.h"

#include <limits>

#include "base/fail.h"
#include "kernels/dispatch.h"

namespace vivace {
namespace {

using Cell = RecurrentKernel::Cell;

int64_t GateColumns(const RecurrentKernel::Options& options) {
  const int gates = options.cell == Cell::kSimple ? 1 : options.cell == Cell::kLstm ? 4 : 3;
  return gates * options.units;
}

CellConstants ConstantsOf(const RecurrentKernel::Options& options, Isa isa) {
  const int64_t lanes = LoopsFor<ProductLoops>(isa).lanes;
  return {
      .units = options.units,
      .features = options.features,
      .padded_units = RoundUp(options.units, lanes),
      .gate_stride = RoundUp(GateColumns(options), lanes),
      .clip = options.cell_clip > 0 ? options.cell_clip : std::numeric_limits<float>::infinity(),
      .gate_slope = static_cast<float>(options.recurrent_activation.alpha),
      .gate_offset = static_cast<float>(options.recurrent_activation.beta),
      .activation = Activator(options.activation, isa),
      .recurrent_activation = Activator(options.recurrent_activation, isa)};
}

RecurrentLayer::Direction Packed(const RecurrentKernel::Options& options,
                                 const RecurrentKernel::Weights& weights, Isa isa) {
  if (weights.recurrent_bias != nullptr && options.cell != Cell::kGru) {
    Fail<Error>("Only a GRU that resets after its recurrent product has a recurrent bias.");
  }
  const int64_t units = options.units;
  const int64_t columns = GateColumns(options);
  const bool split = options.cell == Cell::kGruResetBefore;
  RecurrentLayer::Direction direction = {
      .kernel = {{weights.kernel, columns}, options.features, columns, weights.bias, isa},
      .recurrent = {{weights.recurrent_kernel, columns},
                    units,
                    split ? 2 * units : columns,
                    weights.recurrent_bias,
                    isa},
      .reverse = weights.reverse};
  if (split) {
    const MatrixView candidate = {weights.recurrent_kernel + 2 * units, columns};
    direction.candidate.emplace(candidate, units, units, nullptr, isa);
  }
  return direction;
}

}  // namespace

GateMatrix::GateMatrix(MatrixView weights, int64_t depth, int64_t columns, const float* bias,
                       Isa isa)
    : plan_(depth, columns, ProductPlan::kStrips, isa),
      weights_(plan_.PackedBytes()),
      bias_(PaddedCopy(bias, columns)) {
  plan_.Pack(weights, weights_.as<float>());
}

RecurrentLayer::RecurrentLayer(const RecurrentKernel::Options& options,
                               std::span<const RecurrentKernel::Weights> weights, Isa isa)
    : options(options),
      cell(ConstantsOf(options, isa)),
      loops(LoopsFor<CellLoops>(isa).loops_for(options)) {
  if (weights.empty() || weights.size() > RecurrentKernel::kMaxDirections) {
    Fail<Error>("A recurrent layer has one or two directions, not {}.", weights.size());
  }
  for (const RecurrentKernel::Weights& each : weights) {
    directions.push_back(Packed(options, each, isa));
  }
}

}  // namespace vivace
