#include "kernels/elementwise/reduction.h"

#include <algorithm>

#include "kernels/dispatch.h"
#include "kernels/split.h"

namespace vivace {

SoftmaxKernel::SoftmaxKernel(bool logarithm, Isa isa) {
  const auto& loops = LoopsFor<ReductionLoops>(isa);
  loop_ = logarithm ? loops.log_softmax : loops.softmax;
}

void SoftmaxKernel::Run(const float* x, int64_t rows, int64_t columns, float* y,
                        int threads) const {
  ForEachPiece(rows, columns, threads, [&](int64_t first, int64_t count) {
    loop_(x + first * columns, count, columns, y + first * columns);
  });
}

LayerNormKernel::LayerNormKernel(float epsilon, Isa isa)
    : loops_(&LoopsFor<ReductionLoops>(isa)), epsilon_(epsilon) {}

void LayerNormKernel::Run(const float* x, int64_t rows, int64_t columns, const float* scale,
                          const float* offset, float* y, int threads) const {
  ForEachPiece(rows, columns, threads, [&](int64_t first, int64_t count) {
    const int64_t at = first * columns;
    loops_->layer_norm(x + at, count, columns, scale, offset, epsilon_, y + at);
  });
}

ReduceKernel::ReduceKernel(Reduction op, Isa isa)
    : loops_(&LoopsFor<ReductionLoops>(isa)), op_(op) {}

void ReduceKernel::Run(const float* x, int64_t outer, int64_t count, int64_t inner, float* y,
                       int threads) const {
  ForEachPiece(
      outer, std::max<int64_t>(count, 1) * inner, threads, [&](int64_t first, int64_t size) {
        loops_->reduce(op_, x + first * count * inner, size, count, inner, y + first * inner);
      });
}

}  // namespace vivace
