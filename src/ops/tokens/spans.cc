#include "ops/tokens/spans.h"

namespace vivace {
namespace {

struct SubstringsOp {
  static constexpr OpTraits kTraits = {.name = "Substrings"};

  static void Infer(Inference& shapes) { InferOverSpans(shapes); }
  static void Evaluate(Frame& frame) {
    auto* out = frame.out<std::string_view>();
    ForEachSpan(frame, [&](int64_t i, std::string_view text, int64_t start, int64_t end) {
      out[i] = CheckedSubstring(text, start, end);
    });
  }
};

}  // namespace

void SpansOp::Infer(Inference& shapes) {
  for (int output = 1; output < 5; ++output) shapes.Set(output, {Dim()});
  shapes.Set(0, {shapes.Expect(0, {Dim()}, "the text to tokenize")[0] + 1});
}

Span* SpansOp::RoomFor(Frame& frame) {
  size_t most = 0;
  for (const std::string_view text : StringsOf(frame.input(0))) {
    if (text.size() >= INT32_MAX / 2) Fail<InputError>("a string to tokenize is over 1 GB long");
    most += text.size() + 1;
  }
  return frame.Scratch<Span>(most);
}

void SpansOp::Deliver(Frame& frame, std::span<const Span> spans) {
  int output = 1;
  for (const auto member : {&Span::start, &Span::end, &Span::id, &Span::flags}) {
    auto* out = frame.Allocate(output++, {std::ssize(spans)}).data<int64_t>();
    for (const Span& span : spans) *out++ = span.*member;
  }
}

void InferOverSpans(Inference& shapes) {
  shapes.Expect(2, {shapes.Expect(0, {Dim()}, "the text")[0] + 1}, "the row splits");
  shapes.Set(0, shapes.Expect(3, shapes.Expect(1, {Dim()}, "the starts"), "the ends"));
}

std::string_view CheckedSubstring(std::string_view text, int64_t start, int64_t end) {
  if (start < 0 || end < start || end > std::ssize(text))
    Fail<InputError>("bytes {} to {} are not within a string of {}", start, end, text.size());
  return text.substr(start, end - start);
}

Value Substrings(Value texts, const Spans& spans) {
  return Emit(SubstringsOp{},
              {RequireStrings(texts), AsInt64(spans.starts), AsInt64(spans.row_splits),
               AsInt64(spans.ends)},
              DType::kString);
}

}  // namespace vivace
