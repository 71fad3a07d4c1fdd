#include "ops/forest/predict.h"

#include "ops/array/layout.h"
#include "ops/text/common.h"

namespace vivace {

std::string ForestOp::Attributes() const {
  return fmt::format("{} trees at {} {}", forest->tree_count(),
                     static_cast<const void*>(forest.get()), gives_leaves);
}

void ForestOp::Infer(Inference& shapes) const {
  const Forest::Layout& layout = forest->layout();
  Dim rows;
  if (layout.numbers > 0)
    rows = shapes.Expect(0, {rows, layout.numbers}, "the numerical features")[0];
  if (!layout.categories.empty())
    rows = shapes.Expect(1, {rows, std::ssize(layout.categories)}, "the categorical features")[0];
  if (!layout.sets.empty()) {
    RowSplitsLength(shapes, 2);
    if (layout.numbers == 0 && layout.categories.empty()) rows = RowSplitsLength(shapes, 3) - 1;
  }
  shapes.Set(0, {rows, gives_leaves ? forest->tree_count() : layout.sums});
}

Forest::Rows ForestOp::RowsOf(const Frame& frame) const {
  const Forest::Rows rows = {frame.output().dim(0), frame.in<float>(0), frame.in<int32_t>(1),
                             frame.in<int32_t>(2), frame.in<int64_t>(3)};
  const int64_t sets = rows.count * std::ssize(forest->layout().sets);
  if (sets > 0 && std::ssize(CheckedRowSplits(frame, 2)) != sets + 1)
    Fail<InputError>("the set features must have {} rows, as the others do", rows.count);
  return rows;
}

void ForestOp::Evaluate(Frame& frame) const {
  const Forest::Rows rows = RowsOf(frame);
  auto* keys = frame.Scratch<int32_t>(forest->scratch_size());
  gives_leaves ? forest->FindLeaves(rows, keys, frame.out<int32_t>())
               : forest->Sum(rows, keys, frame.out<float>());
}

namespace {

bool HasColumns(Value matrix) {
  return !matrix.ranked() || matrix.rank() != 2 || matrix.dim(1) != 0;
}

Value EmitForest(std::shared_ptr<const Forest> forest, const ForestFeatures& x, bool gives_leaves) {
  const Forest::Layout& layout = forest->layout();
  if (layout.numbers == 0 && layout.categories.empty() && layout.sets.empty())
    Fail<UnsupportedError>("the forest has no features");
  Value numbers = HasColumns(x.numbers) ? x.numbers : x.booleans;
  if (HasColumns(x.numbers) && HasColumns(x.booleans)) numbers = Concat({x.numbers, x.booleans}, 1);
  RequireDType(numbers, DType::kFloat32, "a numerical feature");
  RequireDType(x.categories, DType::kInt32, "a categorical feature");
  RequireDType(x.sets.values, DType::kInt32, "a set feature");
  return Emit(
      ForestOp{std::move(forest), gives_leaves},
      {numbers, x.categories, x.sets.values, AsInt64(x.sets.row_splits), AsInt64(x.set_splits)},
      gives_leaves ? DType::kInt32 : DType::kFloat32);
}

}  // namespace

Value SumLeaves(std::shared_ptr<const Forest> forest, const ForestFeatures& features) {
  return EmitForest(std::move(forest), features, false);
}

Value FindLeaves(std::shared_ptr<const Forest> forest, const ForestFeatures& features) {
  return EmitForest(std::move(forest), features, true);
}

}  // namespace vivace
