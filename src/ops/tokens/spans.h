#pragma once

// What the ops that cut text into tokens share. They give places, and Substrings makes the strings,
// so that a model which wants only ids pays for none.

#include "ops/ragged/rows.h"
#include "ops/text/common.h"

namespace vivace {

// For each string of a vector, a row of tokens. All are int64 vectors.
struct Spans {
  Value row_splits;
  Value starts;  // In bytes, from the start of the row's string.
  Value ends;
  Value ids;    // Of tokenizers that have a vocabulary.
  Value flags;  // Of WordPiece: bits of Span::Flag.
};

// The text of each. A span outside its string is an InputError.
Value Substrings(Value texts, const Spans& spans);

struct Span {
  enum Flag : uint8_t { kContinuesWord = 1, kUnknown = 2 };
  int32_t start;
  int32_t end;
  int32_t id = 0;
  int32_t flags = 0;
};

// The base of an op whose input 0 is a vector of strings, and whose outputs are Spans.
struct SpansOp {
  static void Infer(Inference& shapes);

  // `cut(text, next)` writes at most one Span for each byte and one more, and returns their end.
  template <typename Cut>
  static void Collect(Frame& frame, Cut cut) {
    const auto texts = StringsOf(frame.input(0));
    auto* splits = frame.Allocate(0, {std::ssize(texts) + 1}).data<int64_t>();
    Span* const first = RoomFor(frame);
    Span* next = first;
    *splits++ = 0;
    for (const std::string_view text : texts) {
      next = cut(text, next);
      *splits++ = next - first;
    }
    Deliver(frame, {first, next});
  }

 private:
  static Span* RoomFor(Frame& frame);
  static void Deliver(Frame& frame, std::span<const Span> spans);
};

template <typename Op>
Spans EmitSpans(Op op, Value texts) {
  const Values parts =
      EmitMany(std::move(op), {RequireStrings(texts)}, std::vector<DType>(5, DType::kInt64));
  return {parts[0], parts[1], parts[2], parts[3], parts[4]};
}

// For an op whose inputs are the strings, and the starts, row splits and ends of their spans.
void InferOverSpans(Inference& shapes);
// Calls `visit(i, text, start, end)` for each span. The places are not checked.
template <typename Visit>
void ForEachSpan(Frame& frame, Visit visit) {
  const auto texts = StringsOf(frame.input(0));
  const auto splits = CheckedRowSplits(frame, 1);
  for (size_t row = 0; row < texts.size(); ++row) {
    for (int64_t i = splits[row]; i < splits[row + 1]; ++i)
      visit(i, texts[row], frame.in<int64_t>(1)[i], frame.in<int64_t>(3)[i]);
  }
}
std::string_view CheckedSubstring(std::string_view text, int64_t start, int64_t end);

// For Attributes, of an op that holds a model.
template <typename T>
std::string AddressOf(const std::shared_ptr<const T>& model) {
  return fmt::format("{}", static_cast<const void*>(model.get()));
}

}  // namespace vivace
