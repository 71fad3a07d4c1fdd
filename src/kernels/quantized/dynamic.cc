#include "kernels/quantized/dynamic.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <vector>

#include "kernels/elementwise/elementwise_loops.h"
#include "kernels/quantized/blocks.h"
#include "kernels/quantized/bytes.h"

namespace vivace {
namespace {

constexpr int64_t kLine = kAlignment;

// A panel has rows enough to pay for reading the weights, as long as it fits the second-level
// cache.
int64_t PanelRows(int64_t stride) {
  return RoundUp(std::clamp<int64_t>((216 << 10) / stride, 1, 144), kTileRows);
}

bool FitNibbles(const int8_t* values, int64_t count) {
  return std::all_of(values, values + count, [](int8_t x) { return -8 <= x && x <= 7; });
}

// In each block the weight of the largest magnitude becomes -8, so all 16 values are of use. The
// scale has so few bits that rounding the rounded weights changes nothing.
float RoundToNibbles(const float* from, int64_t count, int16_t* to, int8_t* multipliers) {
  constexpr float kMostMultiplier = 63;
  float largest = 1e-30F;
  for (int64_t i = 0; i < count; ++i) {
    if (!std::isfinite(from[i])) return std::numeric_limits<float>::quiet_NaN();
    largest = std::max(largest, std::abs(from[i]));
  }
  const auto scale =
      std::bit_cast<float>(std::bit_cast<uint32_t>(largest / (8 * kMostMultiplier)) & ~0xfffU);
  for (int64_t first = 0; first < count; first += kNibbleBlock) {
    const int64_t end = std::min(first + kNibbleBlock, count);
    float low = 0;
    float high = 0;
    for (int64_t i = first; i < end; ++i) {
      low = std::min(low, from[i]);
      high = std::max(high, from[i]);
    }
    const auto size =
        static_cast<int>(std::clamp(std::max(-low, high) / (8 * scale), 1.0F, kMostMultiplier));
    const int multiplier = high > -low ? -size : size;
    *multipliers++ = static_cast<int8_t>(multiplier);
    const float factor = 1 / (static_cast<float>(multiplier) * scale);
    for (int64_t i = first; i < end; ++i) {
      to[i] =
          static_cast<int16_t>(std::clamp(static_cast<int>(std::lrint(from[i] * factor)), -8, 7));
    }
  }
  return scale;
}

}  // namespace

bool DynamicGemm::BeatsFloat([[maybe_unused]] Isa isa) {
#if defined(__x86_64__)
  return true;
#else
  return ByteLoopsFor<DynamicLoops>(isa).quads.multiply != nullptr;
#endif
}

DynamicGemm::DynamicGemm(int64_t depth, int64_t columns, bool nibbles, Isa isa)
    : StoredMatrix(depth, columns),
      loops_(&ByteLoopsFor<DynamicLoops>(isa)),
      nibbles_(nibbles),
      per_word_(nibbles || loops_->quads.multiply == nullptr ? 2 : 4),
      format_(nibbles          ? loops_->nibbles
              : per_word_ == 4 ? loops_->quads
                               : loops_->pairs),
      words_(DivideRoundingUp(nibbles ? RoundUp(depth, kNibbleBlock) : depth, per_word_)),
      group_bytes_(loops_->group *
                   (nibbles ? words_ + 4 * words_ / kNibbleBlock : words_ * per_word_)),
      // An odd number of cache lines, so that the rows of a tile fall in different cache sets.
      panel_stride_((DivideRoundingUp(4 * words_, kLine) | 1) * kLine),
      panel_rows_(PanelRows(panel_stride_)),
      weights_(DivideRoundingUp<int64_t>(columns, loops_->group) * group_bytes_),
      scales_(RoundUp<int64_t>(columns, loops_->group) * sizeof(float)),
      sums_(scales_.size()) {}

DynamicGemm::DynamicGemm(const int8_t* weights, int64_t depth, int64_t columns, const float* scales,
                         int threads, Isa isa)
    : DynamicGemm(depth, columns, FitNibbles(weights, depth * columns), isa) {
  Pack(threads, [&](int64_t column, const Column& to) {
    std::copy_n(weights + column * depth, depth, to.values);
    return scales[column];
  });
}

DynamicGemm::DynamicGemm(MatrixView weights, int64_t depth, int64_t columns, Precision precision,
                         int threads, Isa isa)
    : DynamicGemm(depth, columns, precision == Precision::kInt4, isa) {
  Pack(threads, [&](int64_t column, const Column& to) {
    const float* from = weights.data + column * weights.column_stride;
    if (weights.row_stride != 1) {
      const int64_t lane = column % loops_->group;
      if (lane == 0) {
        LoopsFor<ElementwiseLoops>(isa).transpose(
            from, weights.row_stride, depth, std::min<int64_t>(loops_->group, columns - column),
            to.floats, depth);
      }
      from = to.floats + lane * depth;
    }
    return nibbles_ ? RoundToNibbles(from, depth, to.values, to.multipliers)
                    : loops_->round_weights(from, depth, to.values);
  });
}

void DynamicGemm::Pack(int threads, FunctionRef<float(int64_t, const Column&)> read) {
  const int64_t group = loops_->group;
  const int64_t padded = RoundUp(columns_, group);
  const int64_t blocks = DivideRoundingUp(depth_, kNibbleBlock);
  std::vector<int32_t> heaviest(threads, 1);
  const double work = static_cast<double>(padded * depth_) * kWorkPerElement;
  ForEachShare(padded, group, work, threads, [&](Interval part, int worker) {
    std::vector<int16_t> values(blocks * kNibbleBlock);
    std::vector<int8_t> multipliers(blocks, 1);
    const Buffer floats(group * depth_ * sizeof(float));
    const Column room = {values.data(), multipliers.data(), floats.as<float>()};
    for (int64_t column = part.first; column < part.end; ++column) {
      const float scale = column < columns_ ? read(column, room) : 0;
      if (column >= columns_ || std::isnan(scale)) std::ranges::fill(values, 0);
      scales_.as<float>()[column] = scale;
      heaviest[worker] = std::max(heaviest[worker], PackColumn(column, room));
    }
  });
  limit_ = static_cast<float>(std::min<int32_t>(INT32_MAX / std::ranges::max(heaviest), INT16_MAX));
}

int32_t DynamicGemm::PackColumn(int64_t column, const Column& from) {
  const int64_t group = loops_->group;
  const int64_t per_word = per_word_;
  int8_t* to = weights_.as<int8_t>() + column / group * group_bytes_;
  const int64_t lane = column % group;
  int32_t sum = 0;
  int32_t magnitudes = 0;
  for (int64_t block = 0; block * kNibbleBlock < depth_; ++block) {
    const int16_t* values = from.values + block * kNibbleBlock;
    int32_t own = 0;
    for (int i = 0; i < kNibbleBlock; ++i) {
      sum += values[i];
      own += std::abs(values[i]);
    }
    magnitudes += own * std::abs(from.multipliers[block]);
    if (!nibbles_) continue;
    to[2 * lane] = to[2 * lane + 1] = from.multipliers[block];
    to += 2 * group;
    for (int i = 0; i < kNibbleBlock; i += 8, to += 4 * group) {
      uint32_t both = 0;
      for (int j = 0; j < 8; ++j) both |= (values[i + j] & 15U) << (j / 2 * 4 + j % 2 * 16);
      std::memcpy(to + 4 * lane, &both, sizeof(both));
    }
  }
  sums_.as<int32_t>()[column] = sum;
  to += lane * per_word;
  const int16_t* values = from.values;
  for (int64_t left = nibbles_ ? 0 : words_; left > 0;
       --left, values += per_word, to += group * per_word) {
    for (int i = 0; i < 2; ++i) to[i] = static_cast<int8_t>(values[i]);
    for (int i = 2; per_word == 4 && i < 4; ++i) to[i] = static_cast<int8_t>(values[i]);
  }
  return magnitudes;
}

void DynamicGemm::Unpack(float* to, int64_t row_stride, int64_t column_stride) const {
  const int64_t group = loops_->group;
  const int shift = std::countr_zero(static_cast<uint64_t>(group));
  UnpackWith(to, row_stride, column_stride, [&](int64_t k, int64_t column) {
    const int8_t* from = weights_.as<int8_t>() + (column >> shift) * group_bytes_;
    const int64_t lane = column & (group - 1);
    const float scale = scales_.as<float>()[column];
    if (!nibbles_) {
      const int64_t within = k & (per_word_ - 1);
      return static_cast<float>(from[(k - within) * group + lane * per_word_ + within]) * scale;
    }
    from += k / kNibbleBlock * group * (2 + kNibbleBlock / 2);
    uint32_t both = 0;
    std::memcpy(&both, from + 2 * group + 4 * (k % kNibbleBlock / 8 * group + lane), sizeof(both));
    const int nibble = static_cast<int32_t>(both << (28 - k % 8 / 2 * 4 - k % 2 * 16)) >> 28;
    return static_cast<float>(nibble * from[2 * lane]) * scale;
  });
}

// For each thread: a group of weights as int16, the panel, and the codings of its rows.
size_t DynamicGemm::ScratchBytes(int threads) const {
  return threads *
         RoundUp(4 * words_ * loops_->group + panel_rows_ * (panel_stride_ + sizeof(RowCoding)),
                 kAlignment);
}

void DynamicGemm::Multiply(const Product& product, std::byte* scratch, int threads) const {
  const double work =
      static_cast<double>(product.rows + 1) * static_cast<double>(depth_ * columns_) / 2;
  // Each block widens its weights and rounds its rows again, which costs little if they are few.
  const LeastBlock least = {60, product.rows < kTileRows ? 80 : 384};
  ForEachBlock(
      product.rows, columns_, loops_->group, least, work, threads,
      [&](Interval down, Interval across, int worker) {
        for (int64_t row = down.first; row < down.end;) {
          const int64_t count = EvenPart(down.end - row, panel_rows_, kTileRows);
          MultiplyBlock(product, {row, row + count}, across, scratch + ScratchBytes(worker));
          row += count;
        }
      });
}

void DynamicGemm::MultiplyBlock(const Product& product, Interval rows, Interval columns,
                                std::byte* scratch) const {
  // So few columns at a time that the activation finds them in cache.
  const int64_t step = RoundUp<int64_t>((24 << 10) / rows.size(), loops_->group);
  std::byte* panel = scratch + 4 * words_ * loops_->group;
  auto* codings = reinterpret_cast<RowCoding*>(panel + panel_rows_ * panel_stride_);
  for (int64_t i = 0; i < rows.size(); ++i) {
    codings[i] = format_.round_row(product.x + (rows.first + i) * depth_, depth_, limit_,
                                   panel + i * panel_stride_);
  }
  for (int64_t column = columns.first; column < columns.end; column += step) {
    const int64_t at = rows.first * columns_ + column;
    const int64_t count = std::min(step, columns.end - column);
    format_.multiply({.rows = rows.size(),
                      .words = words_,
                      .columns = count,
                      .panel = panel,
                      .panel_stride = panel_stride_,
                      .codings = codings,
                      .weights = weights_.as<int8_t>() + column / loops_->group * group_bytes_,
                      .group_bytes = group_bytes_,
                      .column_scales = scales_.as<float>() + column,
                      .column_sums = sums_.as<int32_t>() + column,
                      .bias = product.bias ? product.bias + column : nullptr,
                      .addend = product.residual ? product.residual + at : nullptr,
                      .output = product.y + at,
                      .output_stride = columns_,
                      .low = product.epilogue.low(),
                      .high = product.epilogue.high(),
                      .spare = reinterpret_cast<int16_t*>(scratch)});
    product.epilogue.Finish(product.y + at, rows.size(), count, columns_);
  }
}

}  // namespace vivace
