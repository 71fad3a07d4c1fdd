#include "kernels/quantized/gemm.h"

#include <algorithm>
#include <cstring>

#include "kernels/quantized/blocks.h"

namespace vivace {
namespace {

// The strips of the widest tile, and one more, since a tile of one would be slow.
constexpr int64_t kTileStrips = 4;
constexpr int64_t kMostWidened = kTileStrips + 1;

// An odd number of cache lines, so that the rows of a tile fall in different cache sets.
int64_t PanelStride(int64_t words) {
  constexpr int64_t kLine = kAlignment;
  return (DivideRoundingUp(words * 4 + kPanelSlack, kLine) | 1) * kLine;
}

// A shallow panel stays in the first-level cache. A deep one has rows enough to pay for bringing
// the weights there, as long as it fits the second level.
int64_t BlockRows(int64_t panel_stride) {
  const int64_t rows = std::max<int64_t>((16 << 10) / panel_stride, 60);
  return RoundUp(std::clamp<int64_t>((160 << 10) / panel_stride, 1, rows), kTileRows);
}

}  // namespace

QuantizedGemm::QuantizedGemm(const ByteWeights& weights, int64_t depth, int64_t columns,
                             ByteCoding input, ByteRange range, Isa isa, int64_t rows)
    : loops_(&ByteLoopsFor<ByteGemmLoops>(isa)),
      depth_(depth),
      columns_(columns),
      input_(input),
      weight_coding_(weights.coding),
      range_(range),
      words_(DivideRoundingUp<int64_t>(depth, loops_->per_word)),
      panel_stride_(PanelStride(words_)),
      block_rows_(BlockRows(panel_stride_)),
      narrowed_(loops_->per_word == 2 && rows >= 48 && depth <= 2048 &&
                depth * columns >= 64 << 10) {
  const int64_t lanes = loops_->lanes;
  strips_ = Buffer(DivideRoundingUp(columns, lanes) * StoredBytes());
  const Buffer room(lanes * panel_stride_);
  const Buffer wide(narrowed_ ? StripWords() * sizeof(uint32_t) : 0);
  for (int64_t first = 0; first < columns; first += lanes) {
    const ByteWeights some = {weights.data + first * depth, weights.coding, weights.scales + first,
                              weights.offsets + first};
    std::byte* stored = strips_.data() + first / lanes * StoredBytes();
    loops_->pack_strip(some, depth, std::min(lanes, columns - first), input, range, room.data(),
                       panel_stride_,
                       reinterpret_cast<uint32_t*>(narrowed_ ? wide.data() : stored));
    if (narrowed_) Narrow(wide.as<uint32_t>(), stored);
  }
}

int64_t QuantizedGemm::WorkerBytes() const {
  const size_t widened = narrowed_ ? kMostWidened * StripWords() * sizeof(uint32_t) : 0;
  return PanelBytes() + RoundUp(widened + kPanelSlack, kAlignment);
}

int64_t QuantizedGemm::StoredBytes() const {
  return loops_->lanes * (kStripHeader * 4 + words_ * (narrowed_ ? 2 : 4));
}

void QuantizedGemm::Narrow(const uint32_t* strip, std::byte* stored) const {
  constexpr int kAtOnce = 8;  // A fixed count, which the compiler turns into vector code.
  const int64_t header = kStripHeader * loops_->lanes;
  const int zero = weight_coding_.unsigned_zero();
  std::memcpy(stored, strip, header * sizeof(uint32_t));
  const auto* from = reinterpret_cast<const int16_t*>(strip + header);
  std::byte* to = stored + header * sizeof(uint32_t);
  for (int64_t i = 0, count = 2 * words_ * loops_->lanes; i < count; i += kAtOnce) {
    uint8_t bytes[kAtOnce];
    for (int k = 0; k < kAtOnce; ++k) bytes[k] = static_cast<uint8_t>(from[i + k] + zero);
    std::memcpy(to + i, bytes, kAtOnce);
  }
}

void QuantizedGemm::Widen(const std::byte* stored, uint32_t* strip) const {
  const int64_t header = kStripHeader * loops_->lanes;
  std::memcpy(strip, stored, header * sizeof(uint32_t));
  loops_->copy_runs({.from = reinterpret_cast<const uint8_t*>(stored) + header * sizeof(uint32_t),
                     .readable_end = strips_.as<uint8_t>() + strips_.size(),
                     .coding = {false, weight_coding_.unsigned_zero()},
                     .count = 1,
                     .length = 2 * words_ * loops_->lanes,
                     .to = reinterpret_cast<std::byte*>(strip + header)});
}

void QuantizedGemm::Run(const uint8_t* x, int64_t rows, uint8_t* y, std::byte* scratch,
                        int threads) const {
  const auto fill = [&](int64_t first, int64_t count, const Panel& panel) {
    panel.Copy(0, count, 0, depth_, x + first * depth_, depth_, x + rows * depth_);
  };
  Run(fill, rows, y, columns_, scratch, threads);
}

void QuantizedGemm::Run(Fill fill, int64_t rows, uint8_t* y, int64_t y_stride, std::byte* scratch,
                        int threads) const {
  // With few rows, the time goes to reading the weights.
  const double vectors = static_cast<double>(std::max<int64_t>(rows, 4)) * columns_ / loops_->lanes;
  const double instructions = vectors * static_cast<double>(2 * words_ + 8);
  ForEachBlock(rows, columns_, kTileStrips * loops_->lanes, {12, 80},
               instructions * kWorkPerInstruction, threads,
               [&](Interval down, Interval across, int worker) {
                 RunRows(fill, down, across, y, y_stride, scratch + worker * WorkerBytes());
               });
}

void QuantizedGemm::RunRows(Fill fill, Interval rows, Interval columns, uint8_t* y,
                            int64_t y_stride, std::byte* panel) const {
  const int64_t step =
      rows.size() > block_rows_ ? EvenPart(rows.size(), block_rows_, kTileRows) : block_rows_;
  for (int64_t row = rows.first; row < rows.end; row += step) {
    const int64_t count = std::min(step, rows.end - row);
    fill(row, count, Panel(*loops_, input_, panel, panel_stride_));
    Multiply({.rows = count,
              .depth = depth_,
              .columns = columns.size(),
              .panel = panel,
              .panel_stride = panel_stride_,
              .strip_stride = StripWords(),
              .weight_coding = weight_coding_,
              .range = range_,
              .output = y + row * y_stride + columns.first,
              .output_stride = y_stride},
             columns.first);
  }
}

// Finds the block's strips, which start at `column`.
void QuantizedGemm::Multiply(ByteGemmBlock block, int64_t column) const {
  const int64_t lanes = loops_->lanes;
  const std::byte* stored = strips_.data() + (column > 0 ? column / lanes * StoredBytes() : 0);
  if (!narrowed_) {
    block.strips = reinterpret_cast<const uint32_t*>(stored);
    return loops_->multiply(block);
  }
  auto* widened = reinterpret_cast<uint32_t*>(block.panel + PanelBytes());
  block.strips = widened;
  for (int64_t left = block.columns; left > 0; left -= block.columns) {
    block.columns = left <= kMostWidened * lanes ? left : kTileStrips * lanes;
    for (int64_t i = 0; i * lanes < block.columns; ++i, stored += StoredBytes()) {
      Widen(stored, widened + i * StripWords());
    }
    loops_->multiply(block);
    block.output += block.columns;
  }
}

}  // namespace vivace
