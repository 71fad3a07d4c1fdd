#include "import/tflite/sparse.h"

#include "base/fail.h"
#include "base/memory.h"
#include "ops/strided.h"

namespace vivace::tflite {
namespace {

void Require(bool holds) {
  if (!holds) Fail<FormatError>("a sparse tensor's indices do not fit its shape or its elements");
}

// One axis of the grid of blocks, or of a block: its size, and its stride in the dense tensor.
struct Axis {
  int64_t size;
  int64_t stride;
};

// The axis that each level stands for.
std::vector<Axis> AxesOfLevels(const Sparsity& sparsity, const Shape& shape) {
  const std::vector<int>& order = sparsity.traversal_order;
  const size_t count = shape.size() + sparsity.block_map.size();
  Require(order.size() == count && sparsity.levels.size() == count &&
          count <= size_t{2} * kMaxRank);
  std::vector<int> level_of(count, -1);
  for (size_t level = 0; level < count; ++level) {
    Require(static_cast<size_t>(order[level]) < count && level_of[order[level]] < 0);
    level_of[order[level]] = static_cast<int>(level);
  }
  const Strides strides = DenseStrides(shape);
  std::vector<Axis> axes(count);
  for (int axis = 0; axis < shape.size(); ++axis) {
    axes[level_of[axis]] = {shape[axis], strides[axis]};
  }
  for (size_t block = 0; block < sparsity.block_map.size(); ++block) {
    const int axis = sparsity.block_map[block];
    const int level = level_of[shape.size() + block];
    const int64_t size = sparsity.levels[level].dense_size;
    Require(axis >= 0 && axis < shape.size() && size > 0);
    Axis& grid = axes[level_of[axis]];
    Require(grid.size % size == 0);
    axes[level] = {size, grid.stride};
    grid = {grid.size / size, grid.stride * size};
  }
  return axes;
}

struct Walk {
  // Copies what lies under the `position`th entry of the levels above, which starts at `place`.
  void Visit(size_t depth, int64_t position, int64_t place) const {
    if (depth == axes.size()) {
      Require(position < stored.size());
      const size_t width = SizeOf(stored.dtype());
      CopyBytes(stored.bytes() + position * width, width, dense.bytes() + place * width);
      return;
    }
    const Sparsity::Level& level = levels[depth];
    const auto [size, stride] = axes[depth];
    if (!level.compressed) {
      for (int64_t i = 0; i < size; ++i) Visit(depth + 1, position * size + i, place + i * stride);
      return;
    }
    Require(position + 1 < std::ssize(level.segments));
    const int64_t first = level.segments[position];
    const int64_t last = level.segments[position + 1];
    Require(first >= 0 && last <= std::ssize(level.indices) && last - first <= size);
    for (int64_t i = first; i < last; ++i) {
      Require(level.indices[i] >= 0 && level.indices[i] < size);
      Visit(depth + 1, i, place + level.indices[i] * stride);
    }
  }

  const std::vector<Sparsity::Level>& levels;
  std::vector<Axis> axes;
  const Tensor& stored;
  const Tensor& dense;
};

}  // namespace

Tensor Densify(const Tensor& stored, const Sparsity& sparsity, const Shape& shape) {
  Tensor dense = Tensor::Zeros(stored.dtype(), shape);
  if (dense.size() == 0) return dense;
  Walk{sparsity.levels, AxesOfLevels(sparsity, shape), stored, dense}.Visit(0, 0, 0);
  return dense;
}

}  // namespace vivace::tflite
