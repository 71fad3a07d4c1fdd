#include "kernels/recurrent/cell_loops.h"
#include "kernels/recurrent/lane_loops.h"
#include "kernels/simd/shuffle.h"
#include "kernels/simd/tile.h"

VIVACE_SIMD_BEGIN
namespace {

constexpr int kVectors = 2;
constexpr int kRows = kVectors * kLanes;
static_assert(kRows <= kMaxLaneRows);

void Gather(const float* const* from, int64_t features, float* to) {
  for (int row = 0; row < kRows; row += kLanes) {
    TransposeRows(from + row, features, AllLanes(), to + row, kRows);
  }
}

void Scatter(const float* from, int64_t features, int64_t count, float* to, int64_t stride) {
  Transpose(from, kRows, features, count, to, stride);
}

// The usual tile with the roles swapped: weights are broadcast, and the batch fills the vectors.
void Multiply(const LaneProduct& product) {
  const int64_t depth = product.depth;
  const int64_t outputs = product.outputs;
  const float* weights = product.weights;
  float* output = product.output;
  int64_t prefetched = product.upcoming ? 0 : kRows;
  for (int64_t done = 0; done < outputs;) {
    done += kLaneTileOutputs;
    for (; prefetched < kRows && prefetched * outputs < done * kRows; ++prefetched) {
      Prefetch(product.upcoming[prefetched], product.upcoming_floats);
    }
    Tile<kLaneTileOutputs, kVectors, kRows> tile;
    const float* rows[kLaneTileOutputs];
    VIVACE_UNROLL for (int r = 0; r < kLaneTileOutputs; ++r, weights += depth + 1) {
      VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) tile.sums[r][v] = Splat(*weights);
      rows[r] = weights + 1;
    }
    tile.Accumulate(rows, depth, product.input, kLanes);
    VIVACE_UNROLL for (int r = 0; r < kLaneTileOutputs; ++r, output += kRows) {
      VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) Store(tile.sums[r][v], output + v * kLanes);
    }
  }
}

constexpr LaneLoops kLoops = {kRows, Gather, Scatter, Multiply};

}  // namespace
VIVACE_SIMD_END

VIVACE_EXPORT_LOOPS(LaneLoops)
