#include "kernels/matmul/batched_gemm.h"

#include <utility>

#include "base/memory.h"
#include "base/thread_pool.h"
#include "kernels/split.h"

namespace vivace {

BatchedGemm::BatchedGemm(const Sizes& sizes, Isa isa)
    : sizes_(sizes), plan_(sizes.depth, sizes.columns, isa), epilogue_({}, isa), transposer_(isa) {
  if (sizes.shared_right && !sizes.shared_left && !sizes.transpose_left && sizes.batch > 0) {
    sizes_.rows *= std::exchange(sizes_.batch, 1);
  }
}

// Threads take whole products if there are enough to go round, and otherwise share each one.
int BatchedGemm::Workers(int threads) const {
  const double work = static_cast<double>(sizes_.batch) * (sizes_.rows + kWorkPerElement) *
                      sizes_.depth * sizes_.columns;
  return sizes_.batch < threads ? 1 : ThreadsWorthUsing(work, threads);
}

size_t BatchedGemm::WorkerBytes() const {
  const size_t left = sizes_.transpose_left ? sizes_.rows * sizes_.depth * sizeof(float) : 0;
  return plan_.PackedBytes() + RoundUp(left, kAlignment);
}

size_t BatchedGemm::ScratchBytes(int threads) const { return Workers(threads) * WorkerBytes(); }

void BatchedGemm::Run(const float* left, const float* right, float* output, std::byte* scratch,
                      int threads) const {
  const int64_t left_step = sizes_.shared_left ? 0 : sizes_.rows * sizes_.depth;
  const int64_t right_step = sizes_.shared_right ? 0 : sizes_.depth * sizes_.columns;
  const int64_t output_step = sizes_.rows * sizes_.columns;
  if (output_step == 0) return;
  const int workers = Workers(threads);
  ParallelFor(workers, sizes_.batch, [&](int64_t i, int worker) {
    RunOne(left + i * left_step, right + i * right_step, output + i * output_step,
           scratch + worker * WorkerBytes(), workers == 1 ? threads : 1);
  });
}

void BatchedGemm::RunOne(const float* left, const float* right, float* output, std::byte* scratch,
                         int threads) const {
  const int64_t rows = sizes_.rows;
  const int64_t depth = sizes_.depth;
  const int64_t columns = sizes_.columns;
  auto* packed = reinterpret_cast<float*>(scratch);
  plan_.Pack(sizes_.transpose_right ? MatrixView{right, 1, depth} : MatrixView{right, columns, 1},
             packed);
  if (sizes_.transpose_left) {
    auto* upright = reinterpret_cast<float*>(scratch + plan_.PackedBytes());
    transposer_.Run(left, 1, depth, rows, upright, threads);
    left = upright;
  }
  plan_.Run({.rows = rows,
             .depth = depth,
             .columns = columns,
             .input = left,
             .input_stride = depth,
             .weights = packed,
             .weight_stride = plan_.weight_stride(),
             .output = output,
             .output_stride = columns},
            epilogue_, threads);
}

}  // namespace vivace
