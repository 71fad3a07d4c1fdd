#include "ops/tokens/cut.h"

#include <algorithm>

#include "text/encoding.h"
#include "text/regex.h"
#include "text/script.h"

namespace vivace {
namespace {

Span SpanOf(std::string_view part, std::string_view text) {
  const auto start = static_cast<int32_t>(part.data() - text.data());
  return {start, start + static_cast<int32_t>(part.size())};
}

struct CutAtRegexOp : SpansOp {
  static constexpr OpTraits kTraits = {.name = "CutAtRegex", .sized_by_data = true};
  std::shared_ptr<const Regex> delimiter;
  std::shared_ptr<const Regex> kept;
  ByteSet kept_bytes;

  std::string Attributes() const { return Spelled(delimiter->pattern()) + kept->pattern(); }
  bool Keeps(std::string_view found) const {
    if (kept->pattern().empty()) return false;
    return found.size() == 1 ? kept_bytes.Has(found[0]) : kept->FullMatch(found);
  }
  void Evaluate(Frame& frame) const {
    Collect(frame, [&](std::string_view text, Span* next) {
      std::string_view rest = text.substr(0, text.find('\0'));  // TensorFlow reads a C string.
      while (const std::optional<Regex::Found> found = delimiter->Find(rest)) {
        if (found->end == 0 || found->group.data() == nullptr) {
          Fail<InputError>("the delimiter {} matches an empty string", Quote(delimiter->pattern()));
        }
        const std::string_view before = rest.substr(0, found->group.data() - rest.data());
        if (!before.empty()) *next++ = SpanOf(before, text);
        if (!found->group.empty() && Keeps(found->group)) *next++ = SpanOf(found->group, text);
        rest.remove_prefix(found->end);
      }
      if (!rest.empty()) *next++ = SpanOf(rest, text);
      return next;
    });
  }
};

struct CutAtSpacesOp : SpansOp {
  static constexpr OpTraits kTraits = {.name = "CutAtSpaces", .sized_by_data = true};
  std::string spaces;

  std::string Attributes() const { return Spelled(spaces); }
  bool IsSpace(uint32_t code) const {
    return code / 8 < spaces.size() && (spaces[code / 8] >> (code % 8) & 1) != 0;
  }
  void Evaluate(Frame& frame) const {
    Collect(frame, [&](std::string_view text, Span* next) {
      int32_t start = -1;
      for (size_t at = 0; at < text.size();) {
        const Character character = FirstCharacter(text.substr(at));
        const bool is_space = IsSpace(character.code);
        if (!is_space && start < 0) start = static_cast<int32_t>(at);
        at += character.size;
        // As in TensorFlow, a token keeps all but the last byte of a wide space.
        if (is_space && start >= 0)
          *next++ = {std::exchange(start, -1), static_cast<int32_t>(at) - 1};
      }
      if (start >= 0) *next++ = {start, static_cast<int32_t>(text.size())};
      return next;
    });
  }
};

struct CutIntoBytesOp {
  static constexpr OpTraits kTraits = {.name = "CutIntoBytes", .sized_by_data = true};

  static void Infer(Inference& shapes) { SpansOp::Infer(shapes); }
  static void Evaluate(Frame& frame) {
    SpansOp::Collect(frame, [](std::string_view text, Span* next) {
      for (int32_t at = 0; at < std::ssize(text); ++at)
        *next++ = {at, at + 1, static_cast<uint8_t>(text[at])};
      return next;
    });
  }
};

struct CutCodePointsOp {
  static constexpr OpTraits kTraits = {.name = "CutCodePoints", .sized_by_data = true};
  RunsOf runs;

  struct Token {
    int64_t first_kept;
    int64_t start;
    int64_t end;
  };

  std::string Attributes() const { return std::to_string(static_cast<int>(runs)); }
  static void Infer(Inference& shapes) {
    for (int output = 0; output < 4; ++output) shapes.Set(output, {Dim()});
    shapes.Set(4, {RowSplitsLength(shapes, 0)});
  }
  bool Keeps(int32_t code) const {
    return runs == RunsOf::kScriptOrSpaces || !IsUnicodeSpace(code);
  }
  // A token ends where this changes.
  int32_t KindOf(int32_t code) const {
    const int32_t space = runs != RunsOf::kScriptWithoutSpaces && IsUnicodeSpace(code) ? 1 : 0;
    return runs == RunsOf::kNonSpaces ? space : 2 * ScriptOf(code) + space;
  }

  void Evaluate(Frame& frame) const {
    const auto codes = frame.input(0).values<const int32_t>();
    const auto splits = CheckedRowSplits(frame, 0);
    const int64_t kept_count = std::ranges::count_if(codes, [&](int32_t c) { return Keeps(c); });
    auto* kept = frame.Allocate(0, {kept_count}).data<int32_t>();
    auto* token_splits = frame.Allocate(4, {std::ssize(splits)}).data<int64_t>();
    auto* tokens = frame.Scratch<Token>(codes.size());
    int64_t count = token_splits[0] = 0;
    for (int64_t row = 0, written = 0; row + 1 < std::ssize(splits); ++row) {
      bool open = false;
      int32_t kind = 0;
      for (int64_t at = 0; at < splits[row + 1] - splits[row]; ++at) {
        const int32_t code = codes[splits[row] + at];
        if (const int32_t last = std::exchange(kind, KindOf(code)); last != kind) open = false;
        if (!Keeps(code)) continue;
        if (!std::exchange(open, true)) tokens[count++] = {written, at, 0};
        tokens[count - 1].end = at + 1;
        kept[written++] = code;
      }
      token_splits[row + 1] = count;
    }
    auto* inner = frame.Allocate(1, {count + 1}).data<int64_t>();
    auto* starts = frame.Allocate(2, {count}).data<int64_t>();
    auto* ends = frame.Allocate(3, {count}).data<int64_t>();
    for (int64_t i = 0; i < count; ++i) {
      inner[i] = tokens[i].first_kept;
      starts[i] = tokens[i].start;
      ends[i] = tokens[i].end;
    }
    inner[count] = kept_count;
  }
};

struct ScriptOp {
  static constexpr OpTraits kTraits = {.name = "UnicodeScript"};

  static void Infer(Inference& shapes) { shapes.Set(0, shapes.dims(0)); }
  static bool KeepsRowsApart(const Node& /*node*/) { return true; }
  static void Evaluate(Frame& frame) {
    std::ranges::transform(frame.input(0).values<const int32_t>(), frame.out<int32_t>(), ScriptOf);
  }
};

}  // namespace

Spans CutAtRegex(Value texts, std::string_view delimiter, std::string_view kept) {
  CutAtRegexOp op = {{}, std::make_shared<Regex>(delimiter), std::make_shared<Regex>(kept), {}};
  for (int code = 0; code < 0x100; ++code) {
    const auto byte = static_cast<char>(code);
    if (op.kept->FullMatch({&byte, 1})) op.kept_bytes.Add(byte);
  }
  return EmitSpans(std::move(op), texts);
}

Spans CutAtSpaces(Value texts, std::string spaces) {
  return EmitSpans(CutAtSpacesOp{{}, std::move(spaces)}, texts);
}

Spans CutIntoBytes(Value texts) { return EmitSpans(CutIntoBytesOp{}, texts); }

Values CutCodePoints(const RaggedRows& rows, RunsOf runs) {
  RequireDType(rows.values, DType::kInt32, "the code points");
  return EmitMany(CutCodePointsOp{runs}, {rows.values, AsInt64(rows.row_splits)},
                  {DType::kInt32, DType::kInt64, DType::kInt64, DType::kInt64, DType::kInt64});
}

Value UnicodeScript(Value codes) {
  RequireDType(codes, DType::kInt32, "the code points");
  return Emit(ScriptOp{}, {codes}, DType::kInt32);
}

}  // namespace vivace
