#include "kernels/matmul/gemm.h"

#include <algorithm>

#include "base/memory.h"
#include "base/thread_pool.h"
#include "kernels/dispatch.h"
#include "kernels/split.h"

namespace vivace {
namespace {

constexpr int64_t kLineFloats = kAlignment / sizeof(float);

// A block's input, its weights and its output each take part of a 512 KiB second-level cache.
constexpr int64_t kBlockDepth = 1024;
constexpr int64_t kBlockInputs = 48 << 10;
constexpr int64_t kBlockWeights = 48 << 10;
constexpr int64_t kBlockOutputs = 16 << 10;
// Rows enough that the next weights arrive while these are in use, and the fewest worth a thread.
constexpr int64_t kBlockRows = 60;
constexpr int64_t kFewestRows = 12;
// The height of the usual tile, and the width in vectors of the one for a single row.
constexpr int64_t kRowStep = 6;
constexpr int64_t kWidestTile = 8;
// The weights in one piece of a sweep: half of the first-level cache.
constexpr int64_t kSweepWeights = 4 << 10;

// A row costs `depth` operations with a strip. With dot products it costs a few for each column, to
// add up the lanes, on top of the multiplications.
GemmPlan::Layout FasterLayout(int64_t depth, int64_t columns, int64_t lanes) {
  const bool dots = columns * (DivideRoundingUp(depth, lanes) + 7) < depth;
  return dots ? GemmPlan::kColumns : GemmPlan::kStrips;
}

}  // namespace

GemmPlan::GemmPlan(int64_t depth, int64_t columns, Isa isa)
    : GemmPlan(depth, columns, FasterLayout(depth, columns, LoopsFor<GemmLoops>(isa).lanes), isa) {}

GemmPlan::GemmPlan(int64_t depth, int64_t columns, Layout layout, Isa isa)
    : loops_(&LoopsFor<GemmLoops>(isa)), layout_(layout), depth_(depth), columns_(columns) {
  const int64_t lanes = loops_->lanes;
  const int64_t some_depth = std::max<int64_t>(depth, 1);
  if (layout == kStrips) {
    multiply_ = loops_->multiply_strips;
    // An odd number of cache lines, so that the strips of a tile fall in different cache sets.
    weight_stride_ = (DivideRoundingUp(depth * lanes, kLineFloats) | 1) * kLineFloats;
    block_depth_ = EvenPart(depth, kBlockDepth, kLineFloats);
    block_columns_ = EvenPart(columns, kBlockWeights / block_depth_, kWidestTile * lanes);
    sweep_columns_ = depth * columns <= 2 * kSweepWeights
                         ? columns
                         : RoundUp(DivideRoundingUp(kSweepWeights, some_depth), 4 * lanes);
  } else {
    multiply_ = loops_->multiply_columns;
    weight_stride_ = RoundUp(depth, kLineFloats);
    block_depth_ = some_depth;
    block_columns_ = sweep_columns_ = std::max<int64_t>(columns, 1);
  }
  const int64_t width = RoundUp(block_columns_, lanes);
  block_rows_ = std::max(std::min(kBlockInputs / block_depth_, kBlockOutputs / width), kBlockRows);
  if (block_depth_ >= depth && block_columns_ >= columns) {
    one_block_rows_ = block_rows_;
    one_thread_rows_ = std::min<int64_t>(block_rows_, 2 * kLeastShare / (some_depth * width));
  }
}

size_t GemmPlan::PackedBytes() const {
  const int64_t lanes = layout_ == kStrips ? loops_->lanes : 1;
  return DivideRoundingUp(columns_, lanes) * weight_stride_ * sizeof(float);
}

void GemmPlan::Pack(MatrixView weights, float* packed) const {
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
GemmBlock GemmPlan::Columns(const GemmBlock& product, int64_t first, int64_t count) const {
  GemmBlock block = product;
  block.columns = std::min(count, product.columns - first);
  block.weights += first / loops_->lanes * weight_stride_;
  if (block.bias) block.bias += first;
  if (block.addend) block.addend += first;
  block.output += first;
  return block;
}

void GemmPlan::RunInBlocks(const GemmBlock& product, const Epilogue& epilogue, int threads) const {
  // With few rows, the time goes to reading the weights.
  const double work = std::max(static_cast<double>(product.rows), 4.0) * depth_ *
                      RoundUp<int64_t>(columns_, loops_->lanes);
  threads = ThreadsWorthUsing(work, threads);
  int64_t row_blocks = DivideRoundingUp(product.rows, block_rows_);
  int64_t width = block_columns_;
  if (threads > 1 && product.rows >= kRowsSummedInOrder) {
    // Threads share out rows where they can, as they did in the layer before.
    const int64_t tasks = TasksFor(work, threads);
    if (product.rows >= threads * kFewestRows) {
      row_blocks = std::max(row_blocks, std::min(product.rows / kBlockRows, tasks));
      row_blocks = RoundUp<int64_t>(row_blocks, threads);
    }
    if (layout_ == kStrips) {
      const int64_t share = DivideRoundingUp(columns_, DivideRoundingUp(tasks, row_blocks));
      width = std::min(width, RoundUp<int64_t>(share, loops_->tile_strips * loops_->lanes));
    }
  }
  const Cut rows(product.rows, row_blocks, kRowStep);
  // A last strip would be slow on its own, so it joins the block before it.
  const int64_t across = std::max<int64_t>(
      DivideRoundingUp(columns_ - (layout_ == kStrips ? loops_->lanes : 0), width), 1);
  ParallelFor(threads, rows.parts() * across, [&](int64_t task, int) {
    const int64_t first = task % across * width;
    const bool is_last = task % across == across - 1;
    GemmBlock block = Columns(product, first, is_last ? columns_ : width);
    const Interval down = rows[task / across];
    block.rows = down.size();
    block.input += down.first * block.input_stride;
    if (block.addend) block.addend += down.first * block.output_stride;
    block.output += down.first * block.output_stride;
    if (columns_ - first - width >= loops_->tile_strips * loops_->lanes) {
      block.next_weights = Columns(product, first + width, 0).weights;
    }
    RunInDepthSlices(block);
    epilogue.Finish(block.output, block.rows, block.columns, block.output_stride);
  });
}

// Partial sums pass from one slice to the next through the output.
void GemmPlan::RunInDepthSlices(GemmBlock block) const {
  // Rows that fit one tile use each weight once, so there is nothing to keep in cache.
  while (block.depth > block_depth_ && block.rows >= kRowsSummedInOrder) {
    GemmBlock slice = block;
    slice.depth = block_depth_;
    slice.high = std::numeric_limits<float>::infinity();
    slice.low = -slice.high;
    const bool wide = block.columns >= loops_->tile_strips * loops_->lanes;
    slice.next_weights = wide ? block.weights + block_depth_ * loops_->lanes : nullptr;
    multiply_(slice);
    block.depth -= block_depth_;
    block.input += block_depth_;
    block.weights += block_depth_ * loops_->lanes;
    block.bias = nullptr;
    block.addend = block.output;
  }
  multiply_(block);
}

void GemmPlan::SweepInBlocks(const GemmBlock& product, bool backwards) const {
  const int64_t pieces = DivideRoundingUp(product.columns, sweep_columns_);
  for (int64_t i = 0; i < pieces; ++i) {
    const int64_t piece = backwards ? pieces - 1 - i : i;
    multiply_(Columns(product, piece * sweep_columns_, sweep_columns_));
  }
}

}  // namespace vivace
