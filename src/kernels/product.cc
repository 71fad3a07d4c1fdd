#include "kernels/product.h"

#include <algorithm>

#include "base/memory.h"
#include "base/thread_pool.h"
#include "kernels/dispatch.h"
#include "kernels/split.h"

namespace vivace {
namespace {

constexpr int64_t kLineFloats = kAlignment / sizeof(float);

// Six rows of this depth take under half of the first-level cache.
constexpr int64_t kBlockDepth = 640;
// A block's weights, and its output, each take part of a 512 KiB second-level cache.
constexpr int64_t kBlockWeights = 48 << 10;
constexpr int64_t kBlockOutputs = 16 << 10;
// Multiply-adds in a block: small enough to share out evenly, large enough to hide its set-up.
constexpr int64_t kBlockWork = 1 << 19;
// Enough for threads to finish at nearly the same time.
constexpr int64_t kFewestTasks = 8;
// Multiples of every tile's height, and of every width in vectors up to four.
constexpr int64_t kRowStep = 12;
constexpr int64_t kStripStep = 12;
// The weights in one piece of a sweep: half of the first-level cache.
constexpr int64_t kSweepWeights = 4 << 10;

// A row costs `depth` operations with a strip. With dot products it costs a few for each column, to
// add up the lanes, on top of the multiplications.
ProductPlan::Layout FasterLayout(int64_t depth, int64_t columns, int64_t lanes) {
  const bool dots = columns * (DivideRoundingUp(depth, lanes) + 7) < depth;
  return dots ? ProductPlan::kColumns : ProductPlan::kStrips;
}

}  // namespace

ProductPlan::ProductPlan(int64_t depth, int64_t columns, Isa isa)
    : ProductPlan(depth, columns, FasterLayout(depth, columns, LoopsFor<ProductLoops>(isa).lanes),
                  isa) {}

ProductPlan::ProductPlan(int64_t depth, int64_t columns, Layout layout, Isa isa)
    : loops_(&LoopsFor<ProductLoops>(isa)), layout_(layout), depth_(depth), columns_(columns) {
  const int64_t lanes = loops_->lanes;
  const int64_t some_depth = std::max<int64_t>(depth, 1);
  if (layout == kStrips) {
    multiply_ = loops_->multiply_strips;
    // An odd number of cache lines, so that the strips of a tile fall in different cache sets.
    weight_stride_ = (DivideRoundingUp(depth * lanes, kLineFloats) | 1) * kLineFloats;
    block_depth_ = EvenPart(depth, kBlockDepth, kLineFloats);
    const int64_t fitting = kBlockWeights / block_depth_;
    const int64_t step = (fitting >= kStripStep * lanes ? kStripStep : 4) * lanes;
    block_columns_ = EvenPart(columns, fitting, step);
    sweep_columns_ = depth * columns <= 2 * kSweepWeights
                         ? columns
                         : RoundUp(DivideRoundingUp(kSweepWeights, some_depth), 4 * lanes);
  } else {
    multiply_ = loops_->multiply_columns;
    weight_stride_ = RoundUp(depth, kLineFloats);
    block_depth_ = some_depth;
    block_columns_ = sweep_columns_ = std::max<int64_t>(columns, 1);
  }
  // However wide the weights, a block has rows enough to pay for bringing them into cache.
  const int64_t width = RoundUp(block_columns_, lanes);
  const int64_t rows = std::min(kBlockWork / (block_depth_ * width), kBlockOutputs / width);
  const bool one_block = block_depth_ >= depth && block_columns_ >= columns;
  block_rows_ = RoundUp(std::max(rows, (one_block ? 1 : 8) * kRowStep), kRowStep);
  one_block_rows_ = one_block ? block_rows_ : 0;
}

size_t ProductPlan::PackedBytes() const {
  const int64_t lanes = layout_ == kStrips ? loops_->lanes : 1;
  return DivideRoundingUp(columns_, lanes) * weight_stride_ * sizeof(float);
}

void ProductPlan::Pack(MatrixView weights, float* packed) const {
  if (layout_ == kStrips) {
    return loops_->pack_strips(weights, depth_, columns_, packed, weight_stride_);
  }
  for (int64_t column = 0; column < columns_; ++column, packed += weight_stride_) {
    for (int64_t k = 0; k < depth_; ++k) {
      packed[k] = weights.data[k * weights.row_stride + column * weights.column_stride];
    }
  }
}

// `first` is a whole number of strips, and zero in the other layout.
ProductBlock ProductPlan::Columns(const ProductBlock& product, int64_t first, int64_t count) const {
  ProductBlock block = product;
  block.columns = std::min(count, product.columns - first);
  block.weights += first / loops_->lanes * weight_stride_;
  if (block.bias) block.bias += first;
  if (block.addend) block.addend += first;
  block.output += first;
  return block;
}

void ProductPlan::RunInBlocks(const ProductBlock& product, const Epilogue& epilogue,
                              int threads) const {
  const int64_t block_rows = EvenPart(product.rows, block_rows_, kRowStep);
  const int64_t row_blocks = DivideRoundingUp(product.rows, block_rows);
  // With few rows, the time goes to reading the weights.
  const double work = std::max(static_cast<double>(product.rows), 4.0) * depth_ *
                      RoundUp<int64_t>(columns_, loops_->lanes);
  int64_t width = block_columns_;
  if (layout_ == kStrips && work >= kWorkWorthThreads && product.rows >= kRowStep) {
    const int64_t share = DivideRoundingUp(columns_, DivideRoundingUp(kFewestTasks, row_blocks));
    width = std::min(width, RoundUp<int64_t>(share, loops_->tile_strips * loops_->lanes));
  }
  const int64_t column_blocks = DivideRoundingUp(columns_, width);
  // Tasks go down the rows first, so that one block of weights serves many in turn.
  ParallelFor(ThreadsWorthUsing(work, threads), row_blocks * column_blocks, [&](int64_t task, int) {
    ProductBlock block = Columns(product, task / row_blocks * width, width);
    const int64_t row = task % row_blocks * block_rows;
    block.rows = std::min(block_rows, product.rows - row);
    block.input += row * block.input_stride;
    if (block.addend) block.addend += row * block.output_stride;
    block.output += row * block.output_stride;
    RunInDepthSlices(block);
    epilogue.Finish(block.output, block.rows, block.columns, block.output_stride);
  });
}

// Partial sums pass from one slice to the next through the output.
void ProductPlan::RunInDepthSlices(ProductBlock block) const {
  // Rows that fit one tile use each weight once, so there is nothing to keep in cache.
  while (block.depth > block_depth_ && block.rows > 2) {
    ProductBlock slice = block;
    slice.depth = block_depth_;
    slice.high = std::numeric_limits<float>::infinity();
    slice.low = -slice.high;
    multiply_(slice);
    block.depth -= block_depth_;
    block.input += block_depth_;
    block.weights += block_depth_ * loops_->lanes;
    block.bias = nullptr;
    block.addend = block.output;
  }
  multiply_(block);
}

void ProductPlan::SweepInBlocks(const ProductBlock& product, bool backwards) const {
  const int64_t pieces = DivideRoundingUp(product.columns, sweep_columns_);
  for (int64_t i = 0; i < pieces; ++i) {
    const int64_t piece = backwards ? pieces - 1 - i : i;
    multiply_(Columns(product, piece * sweep_columns_, sweep_columns_));
  }
}

}  // namespace vivace
