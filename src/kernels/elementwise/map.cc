#include "kernels/elementwise/map.h"

#include <algorithm>

#include "kernels/dispatch.h"
#include "kernels/split.h"

namespace vivace {

MapKernel::MapKernel(MapFn function, Isa isa) : loop_(LoopsFor<MapLoops>(isa).map_for(function)) {}

void MapKernel::Run(const float* x, int64_t count, float* y, int threads) const {
  ForEachPiece(count, 1, threads,
               [&](int64_t first, int64_t size) { loop_(x + first, size, y + first); });
}

BlendKernel::BlendKernel(Isa isa) : loop_(LoopsFor<MapLoops>(isa).blend) {}

void BlendKernel::Run(const float* x, int64_t outer, int64_t length, int64_t inner,
                      std::span<const Blend> blends, float* y, int threads) const {
  const int64_t size = std::ssize(blends);
  ForEachPiece(outer * size, inner, threads, [&](int64_t row, int64_t rows) {
    for (const int64_t end = row + rows; row < end;) {
      const int64_t count = std::min(size - row % size, end - row);
      loop_(x + row / size * length * inner, &blends[row % size], count, inner, y + row * inner);
      row += count;
    }
  });
}

}  // namespace vivace
