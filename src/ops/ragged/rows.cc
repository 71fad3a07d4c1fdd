#include "ops/ragged/rows.h"

#include <algorithm>

#include "ops/text/common.h"

namespace vivace {
namespace {

void CopyRows(const Frame& frame, std::span<const int64_t> splits, const TensorView& matrix) {
  const size_t size = SizeOf(matrix.dtype());
  const int64_t width = matrix.dim(1);
  std::fill_n(matrix.bytes(), matrix.byte_size(), std::byte{0});
  for (int64_t row = 0; row < matrix.dim(0); ++row) {
    CopyBytes(frame.input(0).bytes() + splits[row] * size,
              std::min(splits[row + 1] - splits[row], width) * size,
              matrix.bytes() + row * width * size);
  }
}

struct PadToWidthOp {
  static constexpr OpTraits kTraits = {.name = "PadRowsToWidth"};
  int64_t width;

  std::string Attributes() const { return std::to_string(width); }
  void Infer(Inference& shapes) const { shapes.Set(0, {RowSplitsLength(shapes, 0) - 1, width}); }
  static void Evaluate(Frame& frame) {
    CopyRows(frame, CheckedRowSplits(frame, 0), frame.output());
  }
};

struct PadToLongestOp {
  static constexpr OpTraits kTraits = {.name = "PadRowsToLongest", .sized_by_data = true};

  static void Infer(Inference& shapes) { shapes.Set(0, {RowSplitsLength(shapes, 0) - 1, Dim()}); }
  static void Evaluate(Frame& frame) {
    const auto splits = CheckedRowSplits(frame, 0);
    int64_t longest = 0;
    for (size_t i = 1; i < splits.size(); ++i)
      longest = std::max(longest, splits[i] - splits[i - 1]);
    CopyRows(frame, splits, frame.Allocate(0, {std::ssize(splits) - 1, longest}));
  }
};

}  // namespace

Value PadRaggedRows(const RaggedRows& rows, std::optional<int64_t> width) {
  const Values inputs = {rows.values, AsInt64(rows.row_splits)};
  return width ? Emit(PadToWidthOp{*width}, inputs, rows.values.dtype())
               : Emit(PadToLongestOp{}, inputs, rows.values.dtype());
}

Dim RowSplitsLength(const Inference& shapes, int first) {
  shapes.Expect(first, {Dim()}, "the values");
  const Dim length = shapes.Expect(first + 1, {Dim()}, "the row splits")[0];
  if (length == 0) Fail<InputError>("the row splits are empty, but must start with 0");
  return length;
}

std::span<const int64_t> CheckedRowSplits(const Frame& frame, int first) {
  const auto splits = frame.input(first + 1).values<const int64_t>();
  const int64_t count = frame.input(first).size();
  if (splits.front() != 0 || splits.back() != count ||
      !std::is_sorted(splits.begin(), splits.end())) {
    Fail<InputError>("the row splits must rise from 0 to {}, the number of values", count);
  }
  return splits;
}

}  // namespace vivace
