#include "ops/text/split.h"

#include <algorithm>

#include "ops/text/common.h"
#include "text/split.h"

namespace vivace {
namespace {

struct SplitterOp {
  static void Infer(Inference& shapes) {
    shapes.Set(0, {Dim()});
    shapes.Set(1, {shapes.Expect(0, {Dim()}, "the text to split")[0] + 1});
  }

  // Fills the outputs with the pieces that `cut(text, add)` adds for each string. They are gathered
  // in scratch memory, of which only what is used is touched, so that the text is read once.
  template <typename Cut>
  static void Collect(Frame& frame, Cut cut) {
    const auto texts = StringsOf(frame.input(0));
    size_t most_pieces = 0;
    for (const std::string_view text : texts) most_pieces += text.size() + 1;
    auto* splits = frame.Allocate(1, {frame.input(0).size() + 1}).data<int64_t>();
    auto* const pieces = frame.Scratch<std::string_view>(most_pieces);
    std::string_view* next = pieces;
    *splits++ = 0;
    for (const std::string_view text : texts) {
      cut(text, [&next](std::string_view piece) { *next++ = piece; });
      *splits++ = next - pieces;
    }
    std::copy(pieces, next, frame.Allocate(0, {next - pieces}).data<std::string_view>());
  }
};

// Unlike Python, TensorFlow keeps an empty rest after the last cut allowed.
template <typename Add>
void CutAtWhitespace(std::string_view text, int64_t most_cuts, Add add) {
  for (; most_cuts > 0; --most_cuts) {
    text = StripLeadingWhitespace(text);
    if (text.empty()) return;
    size_t size = 0;
    while (size < text.size() && !kAsciiWhitespace.Has(text[size])) ++size;
    add(text.substr(0, size));
    text = StripLeadingWhitespace(text.substr(size));
  }
  add(text);
}

struct SplitOp : SplitterOp {
  static constexpr OpTraits kTraits = {.name = "StringSplit", .sized_by_data = true};
  int64_t most_cuts;

  std::string Attributes() const { return std::to_string(most_cuts); }
  void Evaluate(Frame& frame) const {
    const std::string_view separator = OnlyString(frame.input(1), "the separator");
    Collect(frame, [&](std::string_view text, auto add) {
      if (!separator.empty()) return ForEachPiece(text, separator, most_cuts, add);
      if (most_cuts >= 0) return CutAtWhitespace(text, most_cuts, add);
      ForEachWord(text, kAsciiWhitespace, add);
    });
  }
};

struct SplitAtAnyOp : SplitterOp {
  static constexpr OpTraits kTraits = {.name = "StringSplitAtAny", .sized_by_data = true};
  bool skip_empty;

  std::string Attributes() const { return skip_empty ? "skip_empty" : ""; }
  void Evaluate(Frame& frame) const {
    const std::string_view listed = OnlyString(frame.input(1), "the delimiters");
    const ByteSet delimiters(listed);
    Collect(frame, [&](std::string_view text, auto add) {
      if (listed.empty()) {
        for (size_t at = 0; at < text.size(); ++at) add(text.substr(at, 1));
      } else if (skip_empty) {
        ForEachWord(text, delimiters, add);
      } else if (!text.empty()) {
        for (size_t start = 0, at = 0; at <= text.size(); ++at) {
          if (at < text.size() && !delimiters.Has(text[at])) continue;
          add(text.substr(start, at - start));
          start = at + 1;
        }
      }
    });
  }
};

struct PlacesOp {
  static constexpr OpTraits kTraits = {.name = "SparsePlaces"};

  static void Infer(Inference& shapes) {
    RowSplitsLength(shapes, 0);
    shapes.Set(0, {shapes.Expect(0, {Dim()}, "the values")[0], 2});
    shapes.Set(1, {2});
  }
  static void Evaluate(Frame& frame) {
    const auto splits = CheckedRowSplits(frame, 0);
    const int64_t rows = std::ssize(splits) - 1;
    auto* index = frame.out<int64_t>(0);
    int64_t longest = 0;
    for (int64_t row = 0; row < rows; ++row) {
      const int64_t length = splits[row + 1] - splits[row];
      longest = std::max(longest, length);
      for (int64_t column = 0; column < length; ++column) {
        *index++ = row;
        *index++ = column;
      }
    }
    frame.out<int64_t>(1)[0] = rows;
    frame.out<int64_t>(1)[1] = longest;
  }
};

template <typename Op>
RaggedRows EmitSplit(Op op, Value x, Value separator) {
  const Values parts = EmitMany(op, {RequireStrings(x), RequireStrings(separator, "the separator")},
                                {DType::kString, DType::kInt64});
  return {parts[0], parts[1]};
}

}  // namespace

RaggedRows StringSplit(Value x, Value separator, int64_t most_cuts) {
  return EmitSplit(SplitOp{{}, std::max<int64_t>(most_cuts, -1)}, x, separator);
}

RaggedRows StringSplitAtAny(Value x, Value delimiters, bool skip_empty) {
  return EmitSplit(SplitAtAnyOp{{}, skip_empty}, x, delimiters);
}

SparsePlaces PlacesOf(const RaggedRows& rows) {
  const Values parts =
      EmitMany(PlacesOp{}, {rows.values, AsInt64(rows.row_splits)}, {DType::kInt64, DType::kInt64});
  return {parts[0], parts[1]};
}

}  // namespace vivace
