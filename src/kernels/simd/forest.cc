#include "kernels/forest/sweep_loops.h"
#include "kernels/simd/vector.h"

VIVACE_SIMD_BEGIN
namespace {

using Keys = int32_t __attribute__((vector_size(4 * kLanes)));
constexpr int kVectors = std::min(SweepLoops::kRows / kLanes, 8);

void Sweep(std::span<const SweepLoops::Split> splits, const int32_t* keys, int32_t* leaves) {
  for (int first = 0; first < SweepLoops::kRows; first += kVectors * kLanes) {
    Keys places[kVectors] = {};
    for (const SweepLoops::Split split : splits) {
      const int32_t* column = keys + int64_t{split.column} * SweepLoops::kRows + first;
      VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) {
        const auto key =
            reinterpret_cast<Keys>(Load(reinterpret_cast<const float*>(column) + v * kLanes));
        places[v] += (places[v] == split.first_leaf) & ((key & split.mask) > split.threshold) &
                     split.skipped;
      }
    }
    VIVACE_UNROLL for (int v = 0; v < kVectors; ++v) {
      Store(reinterpret_cast<Vec>(places[v]),
            reinterpret_cast<float*>(leaves) + first + v * kLanes);
    }
  }
}

constexpr SweepLoops kLoops = {Sweep};

}  // namespace
VIVACE_SIMD_END

VIVACE_EXPORT_LOOPS(SweepLoops)
