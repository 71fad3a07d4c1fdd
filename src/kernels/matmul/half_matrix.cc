#include "kernels/matmul/half_matrix.h"

#include <algorithm>
#include <limits>

#include "base/half.h"
#include "kernels/dispatch.h"
#include "kernels/split.h"

namespace vivace {
namespace {

constexpr int64_t kLineFloats = kAlignment / sizeof(float);
constexpr int64_t kRowStep = 6;
// Rows enough to pay for widening, whose slice of the input stays in the second-level cache.
constexpr int64_t kBlockRows = 168;
constexpr int64_t kBlockColumns = 192;
constexpr int64_t kSliceDepth = 384;

}  // namespace

HalfMatrix::HalfMatrix(MatrixView weights, int64_t depth, int64_t columns, Precision precision,
                       int threads, Isa isa)
    : StoredMatrix(depth, columns),
      gemm_(&LoopsFor<GemmLoops>(isa)),
      brain_(precision == Precision::kBFloat16),
      width_(LoopsFor<HalfLoops>(isa).width),
      slice_(EvenPart(depth, kSliceDepth, kLineFloats)),
      strip_stride_((DivideRoundingUp(slice_ * gemm_->lanes, kLineFloats) | 1) * kLineFloats),
      weights_(RoundUp(columns, width_) * depth * sizeof(uint16_t)) {
  loops_ = brain_ ? LoopsFor<HalfLoops>(isa).bfloat16 : LoopsFor<HalfLoops>(isa).float16;
  ForEachPiece(
      DivideRoundingUp(columns, width_), depth * width_, threads,
      [&](int64_t first, int64_t count) {
        uint16_t* to = weights_.as<uint16_t>() + first * depth * width_;
        for (int64_t start = first * width_; start < (first + count) * width_; start += width_) {
          for (int64_t k = 0; k < depth; ++k) {
            for (int64_t column = start; column < start + width_; ++column) {
              const float x =
                  column < columns
                      ? weights.data[k * weights.row_stride + column * weights.column_stride]
                      : 0;
              *to++ = brain_ ? ToBFloat16(x).bits : ToFloat16(x).bits;
            }
          }
        }
      });
}

size_t HalfMatrix::ScratchBytes(int threads) const {
  return threads * (width_ / gemm_->lanes) * strip_stride_ * sizeof(float);
}

GemmBlock HalfMatrix::BlockOf(const Product& product, Interval rows, Interval columns) const {
  const int64_t at = rows.first * columns_ + columns.first;
  return {.rows = rows.size(),
          .depth = depth_,
          .columns = columns.size(),
          .input = product.x + rows.first * depth_,
          .input_stride = depth_,
          .bias = product.bias ? product.bias + columns.first : nullptr,
          .addend = product.residual ? product.residual + at : nullptr,
          .output = product.y + at,
          .output_stride = columns_,
          .low = product.epilogue.low(),
          .high = product.epilogue.high()};
}

// Partial sums pass from one slice to the next through the output.
void HalfMatrix::MultiplyManyRows(const Product& product, Interval rows, Interval columns,
                                  float* strips) const {
  for (int64_t k = 0; k < depth_; k += slice_) {
    for (int64_t column = columns.first; column < columns.end; column += width_) {
      GemmBlock block = BlockOf(product, rows, {column, std::min(column + width_, columns.end)});
      block.depth = std::min(slice_, depth_ - k);
      block.input += k;
      if (k > 0) {
        block.bias = nullptr;
        block.addend = block.output;
      }
      if (k + slice_ < depth_) {
        block.high = std::numeric_limits<float>::infinity();
        block.low = -block.high;
      }
      const uint16_t* panel = weights_.as<uint16_t>() + column * depth_ + k * width_;
      loops_.widen(panel, block.depth, strips, strip_stride_);
      block.weights = strips;
      block.weight_stride = strip_stride_;
      if (column + 2 * width_ < columns_)
        block.next_weights = reinterpret_cast<const float*>(panel + width_ * depth_);
      gemm_->multiply_strips(block);
    }
  }
}

void HalfMatrix::Multiply(const Product& product, std::byte* scratch, int threads) const {
  if (product.rows == 0) return;
  const double work =
      std::max(static_cast<double>(product.rows), 4.0) * static_cast<double>(depth_ * columns_);
  threads = ThreadsWorthUsing(work, threads);
  const Cut down(product.rows, DivideRoundingUp(product.rows, kBlockRows), kRowStep);
  const Cut across(columns_, RoundUp<int64_t>(DivideRoundingUp(columns_, kBlockColumns), threads),
                   width_);
  ParallelFor(threads, down.parts() * across.parts(), [&](int64_t task, int worker) {
    const Interval rows = down[task / across.parts()];
    const Interval columns = across[task % across.parts()];
    const GemmBlock block = BlockOf(product, rows, columns);
    if (product.rows < kRowsSummedInOrder) {
      loops_.multiply(block, weights_.as<uint16_t>() + columns.first * depth_);
    } else {
      MultiplyManyRows(product, rows, columns,
                       reinterpret_cast<float*>(scratch + ScratchBytes(worker)));
    }
    product.epilogue.Finish(block.output, block.rows, block.columns, columns_);
  });
}

void HalfMatrix::Unpack(float* to, int64_t row_stride, int64_t column_stride) const {
  UnpackWith(to, row_stride, column_stride, [&](int64_t k, int64_t column) {
    const int64_t lane = column & (width_ - 1);
    const uint16_t bits = weights_.as<uint16_t>()[(column - lane) * depth_ + k * width_ + lane];
    return brain_ ? ToFloat(BFloat16{bits}) : ToFloat(Float16{bits});
  });
}

}  // namespace vivace
