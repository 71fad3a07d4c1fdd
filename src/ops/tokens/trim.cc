#include "ops/tokens/trim.h"

#include <algorithm>

#include "ops/array/shape.h"
#include "ops/text/common.h"

namespace vivace {
namespace {

// Inputs: the values and row splits of each segment, and the limit. Outputs: a Trimmed for each.
struct TrimOp {
  static constexpr OpTraits kTraits = {.name = "TrimRoundRobin"};

  static void Infer(Inference& shapes) {
    const int last = shapes.input_count() - 1;
    shapes.Expect(last, {}, "the most values to keep");
    for (int i = 0; i < last; i += 2) {
      shapes.Set(i, shapes.Expect(i, {Dim()}, "a segment"));
      shapes.Set(i + 1, shapes.Expect(i + 1, {RowSplitsLength(shapes, 0)}, "the row splits"));
    }
  }

  static void Evaluate(Frame& frame) {
    const int last = frame.input_count() - 1;
    const int64_t most = std::clamp<int64_t>(*frame.in<int64_t>(last), 0, INT32_MAX);
    for (int i = 0; i < last; i += 2) {
      CheckedRowSplits(frame, i);
      frame.out<int64_t>(i + 1)[0] = 0;
    }
    for (int64_t row = 0; row + 1 < frame.input(1).size(); ++row) {
      const auto start = [&](int i, int64_t at) { return frame.in<int64_t>(i + 1)[at]; };
      const auto size = [&](int i) { return start(i, row + 1) - start(i, row); };
      const auto dealt = [&](int64_t rounds) {
        int64_t sum = 0;
        for (int i = 0; i < last; i += 2) sum += std::min(size(i), rounds);
        return sum;
      };
      int64_t rounds = 0;  // The most whole ones that fit.
      for (int64_t high = most; rounds < high;) {
        const int64_t middle = (rounds + high + 1) / 2;
        dealt(middle) <= most ? rounds = middle : high = middle - 1;
      }
      int64_t left = most - dealt(rounds);
      for (int i = 0; i < last; i += 2) {
        const int64_t kept = size(i) <= rounds ? size(i) : rounds + (left-- > 0 ? 1 : 0);
        bool* mask = frame.out<bool>(i) + start(i, row);
        std::fill_n(std::fill_n(mask, kept, true), size(i) - kept, false);
        frame.out<int64_t>(i + 1)[row + 1] = frame.out<int64_t>(i + 1)[row] + kept;
      }
    }
  }
};

}  // namespace

std::vector<Trimmed> TrimRoundRobin(const std::vector<RaggedRows>& segments, Value most) {
  if (segments.empty()) Fail<InputError>("there are no segments to trim");
  Values inputs;
  std::vector<DType> dtypes;
  for (const RaggedRows& segment : segments) {
    inputs.insert(inputs.end(), {segment.values, AsInt64(segment.row_splits)});
    dtypes.insert(dtypes.end(), {DType::kBool, DType::kInt64});
  }
  inputs.push_back(Reshape(AsInt64(most), Ints({})));
  const Values parts = EmitMany(TrimOp{}, inputs, dtypes);
  std::vector<Trimmed> trimmed;
  for (size_t i = 0; i < parts.size(); i += 2) trimmed.push_back({parts[i], parts[i + 1]});
  return trimmed;
}

}  // namespace vivace
