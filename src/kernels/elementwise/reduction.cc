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

LayerNormKernel::LayerNormKernel(float epsilon, bool centred, Isa isa) : epsilon_(epsilon) {
  const auto& loops = LoopsFor<ReductionLoops>(isa);
  loop_ = centred ? loops.layer_norm : loops.rms_norm;
}

void LayerNormKernel::Run(const float* x, int64_t rows, int64_t columns, const float* scale,
                          const float* offset, float* y, int threads) const {
  ForEachPiece(rows, columns, threads, [&](int64_t first, int64_t count) {
    const int64_t at = first * columns;
    loop_(x + at, count, columns, scale, offset, epsilon_, y + at);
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

ArgReduceKernel::ArgReduceKernel(bool largest, Isa isa)
    : loops_(&LoopsFor<ReductionLoops>(isa)), sign_(largest ? 1 : -1) {}

void ArgReduceKernel::Run(const float* x, int64_t outer, int64_t count, int64_t inner, int64_t* y,
                          int threads) const {
  ForEachPiece(outer, count * inner, threads, [&](int64_t first, int64_t size) {
    loops_->find_largest(sign_, x + first * count * inner, size, count, inner, y + first * inner);
  });
}

}  // namespace vivace
