#include "kernels/quantized/dynamic.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "kernels/quantized/blocks.h"
#include "kernels/quantized/bytes.h"

namespace vivace {
namespace {

constexpr int64_t kLineElements = kAlignment / sizeof(int16_t);

// A panel has rows enough to pay for reading the weights, as long as it fits the second-level
// cache.
int64_t PanelRows(int64_t stride) {
  return RoundUp(std::clamp<int64_t>((96 << 10) / stride, 1, 120), kTileRows);
}

int32_t SumOfMagnitudes(const int8_t* values, int64_t count) {
  int32_t sum = 0;
  for (int64_t i = 0; i < count; ++i) sum += std::abs(values[i]);
  return sum;
}

}  // namespace

DynamicGemm::DynamicGemm(const int8_t* weights, int64_t depth, int64_t columns, const float* scales,
                         const float* bias, const Activation& activation, Isa isa)
    : loops_(&ByteLoopsFor<DynamicLoops>(isa)),
      epilogue_(activation, isa),
      depth_(depth),
      pairs_(DivideRoundingUp<int64_t>(depth, 2)),
      columns_(columns),
      // An odd number of cache lines, so that the rows of a tile fall in different cache sets.
      panel_stride_((DivideRoundingUp(depth, kLineElements) | 1) * kLineElements),
      panel_rows_(PanelRows(panel_stride_)) {
  const int64_t group = loops_->group;
  const int64_t padded = RoundUp(columns, group);
  weights_ = Buffer(padded * pairs_ * 2);
  std::memset(weights_.data(), 0, weights_.size());
  int32_t heaviest = 1;
  for (int64_t column = 0; column < columns; ++column, weights += depth) {
    heaviest = std::max(heaviest, SumOfMagnitudes(weights, depth));
    int8_t* to = weights_.as<int8_t>() + (column / group * pairs_ * group + column % group) * 2;
    for (int64_t k = 0; k + 1 < depth; k += 2) std::memcpy(to + k * group, weights + k, 2);
    if (depth % 2 != 0) to[(depth - 1) * group] = weights[depth - 1];
  }
  limit_ = static_cast<float>(std::min<int32_t>(INT32_MAX / heaviest, INT16_MAX));

  scales_ = Buffer(2 * padded * sizeof(float));
  std::fill_n(scales_.as<float>(), 2 * padded, 0.0F);
  std::copy_n(scales, columns, scales_.as<float>());
  if (bias) std::copy_n(bias, columns, scales_.as<float>() + padded);
}

// The rows, then their scales.
size_t DynamicGemm::PanelBytes() const {
  return RoundUp(panel_rows_ * (panel_stride_ * sizeof(int16_t) + sizeof(float)), kAlignment);
}

void DynamicGemm::Run(const float* x, int64_t rows, const float* residual, float* y,
                      std::byte* scratch, int threads) const {
  const double work = static_cast<double>(rows + 1) * static_cast<double>(pairs_ * columns_);
  ForEachBlock(
      rows, columns_, loops_->group, work, threads,
      [&](Interval down, Interval across, int worker) {
        for (int64_t row = down.first; row < down.end;) {
          const int64_t count = EvenPart(down.end - row, panel_rows_, kTileRows);
          RunBlock(x, {row, row + count}, across, residual, y, scratch + worker * PanelBytes());
          row += count;
        }
      });
}

void DynamicGemm::RunBlock(const float* x, Interval rows, Interval columns, const float* residual,
                           float* y, std::byte* scratch) const {
  auto* panel = reinterpret_cast<int16_t*>(scratch);
  auto* row_scales = reinterpret_cast<float*>(panel + panel_rows_ * panel_stride_);
  for (int64_t i = 0; i < rows.size(); ++i) {
    row_scales[i] =
        loops_->round_row(x + (rows.first + i) * depth_, depth_, limit_, panel + i * panel_stride_);
  }
  const int64_t at = rows.first * columns_ + columns.first;
  const float* scales = scales_.as<float>() + columns.first;
  loops_->multiply({.rows = rows.size(),
                    .pairs = pairs_,
                    .columns = columns.size(),
                    .panel = panel,
                    .panel_stride = panel_stride_,
                    .row_scales = row_scales,
                    .weights = weights_.as<int8_t>() + columns.first * pairs_ * 2,
                    .column_scales = scales,
                    .bias = scales + RoundUp<int64_t>(columns_, loops_->group),
                    .addend = residual ? residual + at : nullptr,
                    .output = y + at,
                    .output_stride = columns_,
                    .low = epilogue_.low(),
                    .high = epilogue_.high()});
  epilogue_.Finish(y + at, rows.size(), columns.size(), columns_);
}

}  // namespace vivace
