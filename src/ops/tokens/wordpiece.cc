#include "ops/tokens/wordpiece.h"

#include <algorithm>

#include "text/encoding.h"

namespace vivace {
namespace {

struct WordpieceOp : SpansOp {
  static constexpr OpTraits kTraits = {.name = "Wordpiece", .sized_by_data = true};
  std::shared_ptr<const LookupTable> vocabulary;
  WordpieceOptions options;
  size_t longest_key;

  std::string Attributes() const {
    return fmt::format("{} {} {} {} {} {}", AddressOf(vocabulary), Spelled(options.suffix_mark),
                       options.unknown ? std::ssize(*options.unknown) : -1, options.longest_word,
                       options.longest_piece, options.unknown_characters);
  }

  bool Has(std::string_view piece) const {
    int32_t position = KeyIndex::kAbsent;
    vocabulary->index().Find(std::span<const std::string_view>(&piece, 1), &position);
    return position >= 0 && vocabulary->values().data<int64_t>()[position] != -1;
  }

  // The size of the longest piece at the start of `rest`, or 0. `key` has room for any key, and
  // `is_end` a flag for each size of one.
  size_t LongestPiece(std::string_view rest, std::string_view mark, char* key, char* is_end) const {
    if (mark.size() > longest_key) return 0;
    const size_t room = longest_key - mark.size();
    size_t size = 0;
    for (int64_t count = 1; size < rest.size(); ++count) {
      const size_t more = (rest[size] & 0x80) == 0 ? 1 : FirstCharacter(rest.substr(size)).size;
      if (size + more > room) break;
      std::fill_n(is_end + size + 1, more - 1, 0);
      is_end[size += more] = 1;
      if (count == options.longest_piece) break;
    }
    std::copy_n(rest.data(), size, std::ranges::copy(mark, key).out);
    while (size > 0 && (is_end[size] == 0 || !Has({key, mark.size() + size}))) --size;
    return size;
  }

  void Evaluate(Frame& frame) const {
    char* key = frame.text().Allocate(2 * longest_key + 2);
    Collect(frame, [&](std::string_view word, Span* const first) {
      const auto size = static_cast<int32_t>(word.size());
      if (size > options.longest_word) {
        // TensorFlow gives the length of the unknown token as this word's end.
        const auto end = options.unknown ? static_cast<int32_t>(options.unknown->size()) : size;
        *first = {0, end, 0, Span::kUnknown};
        return first + 1;
      }
      Span* next = first;
      for (int32_t at = 0; at < size; at = next++->end) {
        const std::string_view mark = at > 0 ? options.suffix_mark : std::string_view();
        size_t length = LongestPiece(word.substr(at), mark, key, key + longest_key);
        int32_t flags = at > 0 ? Span::kContinuesWord : 0;
        if (length == 0 && !options.unknown_characters) {
          *first = {0, size, 0, Span::kUnknown};
          return first + 1;
        }
        if (length == 0) {
          length = FirstCharacter(word.substr(at)).size;
          flags |= Span::kUnknown;
        }
        *next = {at, at + static_cast<int32_t>(length), 0, flags};
      }
      return next;
    });
  }
};

struct SpellOp {
  static constexpr OpTraits kTraits = {.name = "SpellWordpieces"};
  std::string suffix_mark;
  std::optional<std::string> unknown;

  std::string Attributes() const {
    return Spelled(suffix_mark) + (unknown ? Spelled(*unknown) : "");
  }
  static void Infer(Inference& shapes) {
    InferOverSpans(shapes);
    shapes.Expect(4, shapes.dims(1), "the flags");
  }
  void Evaluate(Frame& frame) const {
    TextWriter writer(frame.text());
    ForEachSpan(frame, [&](int64_t i, std::string_view text, int64_t start, int64_t end) {
      const int64_t flags = frame.in<int64_t>(4)[i];
      std::string_view piece =
          unknown && (flags & Span::kUnknown) != 0 ? *unknown : CheckedSubstring(text, start, end);
      if ((flags & Span::kContinuesWord) != 0) {
        writer.Append(suffix_mark);
        writer.Append(piece);
        piece = writer.Finish();
      }
      frame.out<std::string_view>()[i] = piece;
    });
  }
};

}  // namespace

Spans CutIntoWordpieces(Value words, std::shared_ptr<const LookupTable> vocabulary,
                        WordpieceOptions options) {
  const Tensor& ids = vocabulary->values();
  if (vocabulary->key_dtype() != DType::kString || ids.dtype() != DType::kInt64 || ids.rank() != 1)
    Fail<InputError>("a vocabulary must be a table from strings to int64");
  size_t longest = 0;
  for (const std::string_view key : StringsOf(vocabulary->index().keys()))
    longest = std::max(longest, key.size());
  return EmitSpans(WordpieceOp{{}, std::move(vocabulary), std::move(options), longest}, words);
}

Value SpellWordpieces(Value texts, const Spans& pieces, std::string suffix_mark,
                      std::optional<std::string> unknown) {
  return Emit(SpellOp{std::move(suffix_mark), std::move(unknown)},
              {texts, pieces.starts, pieces.row_splits, pieces.ends, pieces.flags}, DType::kString);
}

}  // namespace vivace
