#include "kernels/quantized/product.h"

#include <algorithm>

#include "base/pages.h"
#include "kernels/quantized/shares.h"

namespace vivace {
namespace {

// A multiple of the usual heights of a tile.
constexpr int64_t kRowStep = 6;

// An odd number of cache lines, so that the rows of a tile fall in different cache sets.
int64_t PanelStride(int64_t words) {
  constexpr int64_t kLine = kAlignment;
  return (DivideRoundingUp(words * 4 + kPanelSlack, kLine) | 1) * kLine;
}

// A shallow panel stays in the first-level cache. A deep one has rows enough to pay for bringing
// the weights there, as long as it fits the second level.
int64_t BlockRows(int64_t panel_stride) {
  const int64_t rows = std::max<int64_t>((16 << 10) / panel_stride, 60);
  return RoundUp(std::clamp<int64_t>((160 << 10) / panel_stride, 1, rows), kRowStep);
}

}  // namespace

QuantizedProduct::QuantizedProduct(const ByteWeights& weights, int64_t depth, int64_t columns,
                                   ByteCoding input, ByteRange range, Isa isa)
    : loops_(&ByteLoopsFor<ByteProductLoops>(isa)),
      depth_(depth),
      columns_(columns),
      input_(input),
      weight_coding_(weights.coding),
      range_(range),
      words_(DivideRoundingUp<int64_t>(depth, loops_->per_word)),
      panel_stride_(PanelStride(words_)),
      block_rows_(BlockRows(panel_stride_)) {
  const int64_t lanes = loops_->lanes;
  strips_ = Buffer(RoundUp(columns, lanes) * (kStripHeader + words_) * sizeof(uint32_t));
  MapPagesAhead(strips_);
  const Buffer room(lanes * panel_stride_);
  for (int64_t first = 0; first < columns; first += lanes) {
    const ByteWeights some = {weights.data + first * depth, weights.coding, weights.scales + first,
                              weights.offsets + first};
    loops_->pack_strip(some, depth, std::min(lanes, columns - first), input, range, room.data(),
                       panel_stride_, strips_.as<uint32_t>() + first * (kStripHeader + words_));
  }
}

void QuantizedProduct::Run(const uint8_t* x, int64_t rows, uint8_t* y, std::byte* scratch,
                           int threads) const {
  const auto fill = [&](int64_t first, int64_t count, const Panel& panel) {
    panel.Copy(0, count, 0, depth_, x + first * depth_, depth_, x + rows * depth_);
  };
  Run(fill, rows, y, columns_, scratch, threads);
}

void QuantizedProduct::Run(Fill fill, int64_t rows, uint8_t* y, int64_t y_stride,
                           std::byte* scratch, int threads) const {
  if (threads == 1) return RunRows(fill, 0, rows, Columns(0, columns_, y, y_stride), scratch);
  // With few rows, the time goes to reading the weights.
  const double vectors = static_cast<double>(std::max<int64_t>(rows, 4)) * columns_ / loops_->lanes;
  const int shares = SharesOf(vectors * static_cast<double>(2 * words_ + 8), threads);
  // Threads that share out the columns each gather every row, but each read part of the weights.
  if (rows >= columns_ / 4 || rows >= 48 * shares) {
    ForEachShare(rows, kRowStep, shares, [&](int64_t first, int64_t end, int share) {
      RunRows(fill, first, end, Columns(0, columns_, y, y_stride), scratch + share * PanelBytes());
    });
  } else {
    ForEachShare(columns_, 4 * loops_->lanes, shares, [&](int64_t first, int64_t end, int share) {
      RunRows(fill, 0, rows, Columns(first, end, y, y_stride), scratch + share * PanelBytes());
    });
  }
}

ByteProductBlock QuantizedProduct::Columns(int64_t first, int64_t end, uint8_t* y,
                                           int64_t y_stride) const {
  return {.depth = depth_,
          .columns = end - first,
          .panel_stride = panel_stride_,
          .strips = strips_.as<uint32_t>() + first * (kStripHeader + words_),
          .strip_stride = loops_->lanes * (kStripHeader + words_),
          .weight_coding = weight_coding_,
          .range = range_,
          .output = y + first,
          .output_stride = y_stride};
}

void QuantizedProduct::RunRows(Fill fill, int64_t first, int64_t end, ByteProductBlock block,
                               std::byte* panel) const {
  int64_t step = block_rows_;
  if (end - first > step) {
    step = RoundUp(DivideRoundingUp(end - first, DivideRoundingUp(end - first, step)), kRowStep);
  }
  block.panel = panel;
  block.output += first * block.output_stride;
  for (int64_t row = first; row < end; row += step) {
    block.rows = std::min(step, end - row);
    fill(row, block.rows, Panel(*loops_, input_, panel, panel_stride_));
    loops_->multiply(block);
    block.output += block.rows * block.output_stride;
  }
}

}  // namespace vivace
