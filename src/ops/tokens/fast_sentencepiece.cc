#include "ops/tokens/fast_sentencepiece.h"

#include <algorithm>

#include "ops/tokens/detokenize.h"
#include "ops/tokens/spans.h"
#include "text/split.h"

namespace vivace {
namespace {

constexpr ByteSet kSpaces(" \t\r\n");

std::string WithRulesApplied(const UnigramModel& model, std::string_view text) {
  std::string result;
  while (!text.empty()) {
    std::string_view replacement = text.substr(0, 1);
    size_t replaced = 1;
    model.rules.ForEachPrefix(text, [&](uint32_t place, size_t size) {
      replacement = model.replacements.c_str() + place;
      replaced = size;
    });
    result += replacement;
    text.remove_prefix(replaced);
  }
  return result;
}

std::string Normalized(const UnigramModel& model, std::string_view source) {
  if (source.empty()) return "";
  const std::string text =
      WithRulesApplied(model, (model.adds_first_space ? " " : "") + std::string(source));
  std::string result;
  for (size_t at = 0; at < text.size();) {
    size_t end = at + 1;
    const bool is_space = kSpaces.Has(text[at]);
    while (is_space && model.merges_spaces && end < text.size() && kSpaces.Has(text[end])) ++end;
    if (is_space && model.merges_spaces && end == text.size()) break;
    if (is_space && model.marks_spaces) {
      result += "\xe2\x96\x81";  // U+2581
    } else {
      result += end > at + 1 ? ' ' : text[at];
    }
    at = end;
  }
  return result;
}

// Appends the ids of the cut with the highest score, last first.
void AppendBestCut(const UnigramModel& model, std::string_view text, std::vector<int32_t>& ids) {
  struct Arrival {
    float score = 0;
    int32_t piece = -1;
    int64_t from = -1;
  };
  std::vector<Arrival> best(text.size() + 1);
  for (int64_t at = 0; at < std::ssize(text); ++at) {
    const Arrival here = best[at];
    if (at > 0 && here.from < 0) continue;
    const auto offer = [&](size_t size, const Arrival& way) {
      Arrival& known = best[at + size];
      if (known.from < 0 || known.score < way.score) known = way;
    };
    if (model.unknown_id >= 0) {  // A run of unknown bytes is one token.
      offer(1, {here.score + model.unknown_score, model.unknown_id,
                here.piece == model.unknown_id ? here.from : at});
    }
    model.pieces.ForEachPrefix(text.substr(at), [&](uint32_t piece, size_t size) {
      offer(size, {here.score + model.scores[piece], static_cast<int32_t>(piece), at});
    });
  }
  for (const Arrival* last = &best.back(); last->from >= 0; last = &best[last->from]) {
    const int64_t first_id = last->piece == model.unknown_id ? 0 : model.first_id;
    ids.push_back(static_cast<int32_t>(last->piece + first_id));
  }
}

struct EncodeOp {
  static constexpr OpTraits kTraits = {.name = "EncodeUnigrams", .sized_by_data = true};
  std::shared_ptr<const UnigramModel> model;

  std::string Attributes() const { return AddressOf(model); }
  static void Infer(Inference& shapes) {
    for (int input = 1; input < 4; ++input) shapes.Expect(input, {}, "an option");
    shapes.Set(0, {Dim()});
    shapes.Set(1, {shapes.Expect(0, {Dim()}, "the text")[0] + 1});
  }
  void Evaluate(Frame& frame) const {
    auto* splits = frame.Allocate(1, {frame.input(0).size() + 1}).data<int64_t>();
    *splits = 0;
    std::vector<int32_t> ids;
    for (const std::string_view text : StringsOf(frame.input(0))) {
      if (*frame.in<bool>(2)) ids.push_back(model->end_id);
      AppendBestCut(*model, Normalized(*model, text), ids);
      if (*frame.in<bool>(1)) ids.push_back(model->start_id);
      if (!*frame.in<bool>(3)) std::reverse(ids.begin() + *splits, ids.end());
      *++splits = std::ssize(ids);
    }
    std::ranges::copy(ids, frame.Allocate(0, {std::ssize(ids)}).data<int32_t>());
  }
};

struct DecodeOp {
  static constexpr OpTraits kTraits = {.name = "DecodeUnigrams"};
  std::shared_ptr<const UnigramSpellings> model;

  std::string Attributes() const { return AddressOf(model); }
  static void Infer(Inference& shapes) { shapes.Set(0, {RowSplitsLength(shapes, 0) - 1}); }
  void Evaluate(Frame& frame) const {
    Detokenize(frame, model->first_id, std::ssize(model->pieces),
               [&](int64_t place, bool is_first, TextWriter& out) {
                 const std::string_view piece = model->pieces[place];
                 const bool drops = is_first && model->drops_first_space && piece.starts_with(' ');
                 out.Append(piece.substr(drops ? 1 : 0));
               });
  }
};

}  // namespace

RaggedRows EncodeUnigrams(Value texts, std::shared_ptr<const UnigramModel> model,
                          const SentenceFrame& frame) {
  for (const Value flag : {frame.start, frame.end, frame.reversed})
    RequireDType(flag, DType::kBool, "an option");
  const Values parts = EmitMany(EncodeOp{std::move(model)},
                                {RequireStrings(texts), frame.start, frame.end, frame.reversed},
                                {DType::kInt32, DType::kInt64});
  return {parts[0], parts[1]};
}

Value DecodeUnigrams(const RaggedRows& ids, std::shared_ptr<const UnigramSpellings> spellings) {
  return Emit(DecodeOp{std::move(spellings)}, {AsInt64(ids.values), AsInt64(ids.row_splits)},
              DType::kString);
}

}  // namespace vivace
