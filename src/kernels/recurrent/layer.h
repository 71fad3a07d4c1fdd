#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "base/memory.h"
#include "kernels/matmul/gemm.h"
#include "kernels/matmul/packed_matrix.h"
#include "kernels/recurrent/cell_loops.h"
#include "kernels/recurrent/lane_loops.h"
#include "kernels/recurrent/recurrent.h"

namespace vivace {

// One of a recurrent layer's matrices, with its bias.
class GateMatrix {
 public:
  GateMatrix(MatrixView weights, int64_t depth, int64_t columns, const float* bias, Isa isa);

  // A product with this matrix, for the caller to give rows, an input and an output.
  GemmBlock Block() const {
    return {.depth = plan_.depth(),
            .columns = plan_.columns(),
            .weights = weights_.as<float>(),
            .weight_stride = plan_.weight_stride(),
            .bias = bias_.as<float>()};
  }
  const GemmPlan& plan() const { return plan_; }

 private:
  GemmPlan plan_;
  Buffer weights_;
  Buffer bias_;
};

// See LaneProduct.
struct LaneMatrix {
  int64_t outputs = 0;
  int64_t depth = 0;
  std::vector<float> weights;
};

// What a RecurrentKernel holds.
struct RecurrentLayer {
  struct Direction {
    GateMatrix kernel;
    GateMatrix recurrent;
    // For kGruResetBefore, whose `recurrent` lacks this gate.
    std::optional<GateMatrix> candidate;
    // For `row_loop`, unless each gate of `recurrent` is a whole number of vectors already.
    std::optional<GateMatrix> padded;
    // For RunInLanes. Only kGru keeps two; other cells have both matrices in the first.
    LaneMatrix lane_kernel;
    LaneMatrix lane_recurrent;
    bool reverse;
  };

  RecurrentLayer(const RecurrentKernel::Options& options,
                 std::span<const RecurrentKernel::Weights> weights, Isa isa);

  RecurrentKernel::Options options;
  CellConstants cell;
  CellLoops::Pair loops;
  RowLoop row_loop;  // Null if there is none.
  const LaneLoops* lane_loops;
  int64_t lane_rows;  // The rows that RunInLanes takes, or zero if it does not suit this layer.
  std::vector<Direction> directions;
};

}  // namespace vivace
