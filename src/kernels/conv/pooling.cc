#include "kernels/conv/pooling.h"

#include "kernels/dispatch.h"
#include "kernels/split.h"

namespace vivace {

PoolKernel::PoolKernel(bool average, Isa isa)
    : loop_(average ? LoopsFor<WindowLoops>(isa).average_pool
                    : LoopsFor<WindowLoops>(isa).max_pool) {}

void PoolKernel::Run(const Geometry& geometry, int64_t channels, const float* input, float* output,
                     int threads) const {
  const Interval pixels = {0, geometry.width.output};
  const int64_t line_size = pixels.size() * channels;
  const auto run = [&](int64_t first, int64_t count) {
    for (int64_t line = first; line < first + count; ++line) {
      loop_(geometry.width, LineOf(geometry, input, channels, line, pixels),
            output + line * line_size);
    }
  };
  ForEachPiece(geometry.output_lines(), line_size * WindowWeight(geometry.taps()), threads, run);
}

}  // namespace vivace
