#include <algorithm>

#include "kernels/dispatch.h"
#include "kernels/forest/sweep_loops.h"
#include "ops/forest/predict.h"
#include "runtime/steps/makers.h"

namespace vivace {
namespace {

// Sweeping costs time for each split, and walking for each level.
constexpr int64_t kMostNodesPerTree = 128;
constexpr int64_t kFewestRows = 24;
constexpr int64_t kRows = SweepLoops::kRows;

class SweepStep final : public Kernel {
 public:
  explicit SweepStep(const ForestOp& op) : op_(op), forest_(*op.forest) {
    const std::span<const Forest::Node> nodes = forest_.nodes();
    std::vector<int32_t> leaves_before(nodes.size());
    for (size_t i = 1; i < nodes.size(); ++i)
      leaves_before[i] = leaves_before[i - 1] + (forest_.IsLeaf(i - 1) ? 1 : 0);
    const Forest::Tree* tree = forest_.trees().data();
    for (size_t i = 0; i < nodes.size(); ++i) {
      if (std::ssize(first_splits_) < forest_.tree_count() && tree->root == i * sizeof nodes[i]) {
        first_splits_.push_back(splits_.size());
        ++tree;
      }
      if (forest_.IsLeaf(i)) continue;
      const Forest::Node& node = nodes[i];
      splits_.push_back({node.column, node.mask, node.threshold,
                         leaves_before[i] - static_cast<int32_t>(tree[-1].first_leaf),
                         leaves_before[node.next[1] / sizeof node] - leaves_before[i]});
    }
    first_splits_.push_back(splits_.size());
  }

  std::string_view name() const override { return "forest sweep"; }

  void Run(Frame& frame) const override {
    const Forest::Rows rows = op_.RowsOf(frame);
    if (rows.count < kFewestRows) return op_.Evaluate(frame);
    const int64_t sum_count = forest_.layout().sums;
    const int64_t width = forest_.layout().leaf_width;
    auto* const keys = frame.Scratch<int32_t>(kRows * forest_.key_count());
    std::fill_n(keys, kRows * forest_.key_count(), 0);
    std::fill_n(frame.out<float>(), rows.count * sum_count, 0.0F);
    for (int64_t first = 0; first < rows.count; first += kRows) {
      const int64_t count = std::min(kRows, rows.count - first);
      for (int64_t row = 0; row < count; ++row)
        forest_.WriteKeys(rows, first + row, keys + row, kRows);
      for (int64_t tree = 0; tree < forest_.tree_count(); ++tree) {
        int32_t leaves[kRows];
        loops_.sweep(
            {splits_.data() + first_splits_[tree], splits_.data() + first_splits_[tree + 1]}, keys,
            leaves);
        const float* values = forest_.values() + forest_.trees()[tree].first_leaf * width;
        float* sums =
            frame.out<float>() + first * sum_count + (width < sum_count ? tree % sum_count : 0);
        for (int64_t k = 0; k < width; ++k) {
#pragma GCC unroll 4
          for (int64_t row = 0; row < count; ++row)
            sums[row * sum_count + k] += values[leaves[row] * width + k];
        }
      }
    }
  }

 private:
  const ForestOp& op_;
  const Forest& forest_;
  const SweepLoops& loops_ = LoopsFor<SweepLoops>(ActiveIsa());
  std::vector<SweepLoops::Split> splits_;
  std::vector<size_t> first_splits_;  // Of each tree, and then their end.
};

}  // namespace

std::unique_ptr<Kernel> MakeForestKernel(const Node& node, Constants& /*constants*/) {
  const auto* op = node.As<ForestOp>();
  if (op == nullptr || op->gives_leaves || !op->forest->AllFitKeys() ||
      std::ssize(op->forest->nodes()) > kMostNodesPerTree * op->forest->tree_count()) {
    return nullptr;
  }
  return std::make_unique<SweepStep>(*op);
}

}  // namespace vivace
