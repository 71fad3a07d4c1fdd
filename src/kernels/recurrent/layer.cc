#include "kernels/recurrent/layer.h"

#include <algorithm>
#include <limits>
#include <utility>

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
  const int64_t lanes = LoopsFor<GemmLoops>(isa).lanes;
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

// Spreads `gates` runs of `units` values out to `padded_units` each.
std::vector<float> WithPaddedGates(const float* values, int64_t gates, const CellConstants& cell) {
  std::vector<float> padded(gates * cell.padded_units);
  for (int64_t gate = 0; gate < gates; ++gate) {
    std::copy_n(values + gate * cell.units, cell.units, &padded[gate * cell.padded_units]);
  }
  return padded;
}

GateMatrix PaddedRecurrent(const RecurrentLayer& layer, const RecurrentKernel::Weights& weights,
                           Isa isa) {
  const CellConstants& cell = layer.cell;
  const int64_t gates = GateColumns(layer.options) / cell.units;
  const int64_t columns = gates * cell.padded_units;
  const auto matrix = WithPaddedGates(weights.recurrent_kernel, cell.units * gates, cell);
  const auto bias =
      WithPaddedGates(weights.recurrent_bias, weights.recurrent_bias ? gates : 0, cell);
  return {{matrix.data(), columns}, cell.units, columns, bias.empty() ? nullptr : bias.data(), isa};
}

// Lays matrices of `outputs` columns on top of one another, and transposes them.
LaneMatrix ForLanes(int64_t outputs, const float* bias,
                    std::initializer_list<std::pair<const float*, int64_t>> matrices_and_rows) {
  LaneMatrix result = {outputs};
  for (const auto& [matrix, rows] : matrices_and_rows) result.depth += rows;
  result.weights.reserve(RoundUp(outputs, kLaneTileOutputs) * (result.depth + 1));
  for (int64_t output = 0; output < outputs; ++output) {
    result.weights.push_back(bias ? bias[output] : 0);
    for (const auto& [matrix, rows] : matrices_and_rows) {
      for (int64_t row = 0; row < rows; ++row)
        result.weights.push_back(matrix[row * outputs + output]);
    }
  }
  result.weights.resize(RoundUp(outputs, kLaneTileOutputs) * (result.depth + 1));
  return result;
}

// In wider layers, a row fills vectors well enough by itself.
bool SuitsLanes(const RecurrentKernel::Options& options) {
  return options.cell != Cell::kGruResetBefore && options.units <= 64 && options.features <= 128;
}

void PackForLanes(const RecurrentKernel::Options& options, const RecurrentKernel::Weights& weights,
                  RecurrentLayer::Direction& direction) {
  const int64_t columns = GateColumns(options);
  const std::pair kernel = {weights.kernel, options.features};
  const std::pair recurrent = {weights.recurrent_kernel, options.units};
  if (options.cell == Cell::kGru) {
    direction.lane_kernel = ForLanes(columns, weights.bias, {kernel});
    direction.lane_recurrent = ForLanes(columns, weights.recurrent_bias, {recurrent});
  } else {
    direction.lane_kernel = ForLanes(columns, weights.bias, {kernel, recurrent});
  }
}

RecurrentLayer::Direction Packed(const RecurrentLayer& layer,
                                 const RecurrentKernel::Weights& weights, Isa isa) {
  const RecurrentKernel::Options& options = layer.options;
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
  if (layer.row_loop && units != layer.cell.padded_units) {
    direction.padded = PaddedRecurrent(layer, weights, isa);
  }
  if (layer.lane_rows > 0) PackForLanes(options, weights, direction);
  return direction;
}

}  // namespace

GateMatrix::GateMatrix(MatrixView weights, int64_t depth, int64_t columns, const float* bias,
                       Isa isa)
    : plan_(depth, columns, GemmPlan::kStrips, isa),
      weights_(plan_.PackedBytes()),
      bias_(PaddedCopy(bias, columns)) {
  plan_.Pack(weights, weights_.as<float>());
}

RecurrentLayer::RecurrentLayer(const RecurrentKernel::Options& options,
                               std::span<const RecurrentKernel::Weights> weights, Isa isa)
    : options(options),
      cell(ConstantsOf(options, isa)),
      loops(LoopsFor<CellLoops>(isa).loops_for(options)),
      row_loop(LoopsFor<RowLoops>(isa).loop_for(options)),
      lane_loops(&LoopsFor<LaneLoops>(isa)),
      lane_rows(SuitsLanes(options) ? lane_loops->rows : 0) {
  if (weights.empty() || weights.size() > RecurrentKernel::kMaxDirections) {
    Fail<Error>("A recurrent layer has one or two directions, not {}.", weights.size());
  }
  for (const RecurrentKernel::Weights& each : weights) {
    directions.push_back(Packed(*this, each, isa));
  }
}

}  // namespace vivace
