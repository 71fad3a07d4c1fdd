#include "ops/tokens/fast_wordpiece.h"

#include "ops/tokens/detokenize.h"
#include "text/encoding.h"
#include "text/script.h"

namespace vivace {
namespace {

constexpr uint32_t kNone = DoubleArray::kNone;

int32_t IdOf(uint32_t piece) { return static_cast<int32_t>(piece >> 8 & 0x3fffff); }

[[noreturn]] void Damaged() { Fail<FormatError>("the WordPiece tokenizer's tables are damaged"); }

// Cuts one string.
class Cutter {
 public:
  Cutter(const WordpieceAutomaton& model, std::string_view text, Span* out)
      : model_(model), text_(text), size_(static_cast<int32_t>(text.size())), next_(out) {}

  Span* CutWord() {
    if (size_ == 0) return next_;
    Begin(0);
    bool fits = size_ <= model_.longest_word;
    for (int32_t at = 0; at < size_ && fits; ++at) fits = Read(at, 1);
    fits ? End(size_) : Unknown(size_);
    return next_;
  }

  Span* CutText() {
    for (int32_t at = 0; at < size_;) at = CutFrom(at);
    return next_;
  }

 private:
  Character CharacterAt(int32_t at) const {
    return (text_[at] & 0x80) == 0 ? Character{text_[at], 1} : FirstCharacter(text_.substr(at));
  }

  // Cuts the word at `at`, and returns where the next may start.
  int32_t CutFrom(int32_t at) {
    Begin(at);
    int32_t last_code = 0;
    int32_t after = 0;
    for (; at < size_; at = after) {
      const Character character = CharacterAt(at);
      last_code = std::exchange(code_, character.code);
      after = at + static_cast<int32_t>(character.size);
      if (after - word_start_ > model_.longest_word || !Read(at, after - at)) break;
    }
    if (at == size_ || IsUnicodeSpace(code_)) {
      End(at);
      return after;
    }
    if (StandsAlone(code_) || (at > 0 && StandsAlone(last_code))) {
      at > word_start_ ? End(at) : Unknown(at = after);
      return at;
    }
    for (at = after; at < size_;) {
      const Character character = CharacterAt(at);
      if (IsUnicodeSpace(character.code) || StandsAlone(character.code)) break;
      at += static_cast<int32_t>(character.size);
    }
    Unknown(at);
    return at;
  }

  void Begin(int32_t at) {
    word_start_ = piece_start_ = at;
    word_ = next_;
    node_ = 0;
  }

  bool Read(int32_t at, int32_t count) {
    for (;;) {
      const uint32_t child = count == 1 ? model_.trie.Child(node_, text_[at])
                                        : model_.trie.Descend(node_, text_.substr(at, count));
      if (child != kNone) {
        node_ = child;
        return true;
      }
      if (!FallBack(at)) return false;
    }
  }

  // `limit` is how far the text has been read.
  bool FallBack(int32_t limit) {
    if (node_ == model_.suffix_root) return false;
    const WordpieceAutomaton::Fallback fallback = model_.fallbacks[node_];
    if (fallback.node == kNone) return false;
    if (const uint32_t piece = model_.trie.ValueAt(node_); piece != kNone) {
      Add(piece, limit);
    } else {
      const uint32_t* pieces = &model_.pieces[fallback.pieces >> 8];
      for (uint32_t i = 0; i <= (fallback.pieces & 0xff); ++i) Add(pieces[i], limit);
    }
    node_ = fallback.node;
    return true;
  }

  void Add(uint32_t piece, int32_t limit) {
    const bool continues = piece_start_ > word_start_;
    int64_t end = piece_start_ + (piece & 0xff) + 1;
    if (!continues && (piece >> 30) != 0) end += std::ssize(model_.suffix_mark);
    if (end > limit) Damaged();
    const int32_t id = IdOf(piece);
    *next_++ = {
        piece_start_, static_cast<int32_t>(end), id,
        (continues ? Span::kContinuesWord : 0) | (id == model_.unknown_id ? Span::kUnknown : 0)};
    piece_start_ = static_cast<int32_t>(end);
  }

  void End(int32_t end) {
    if (node_ == 0) return;
    if (node_ == model_.suffix_root && next_ == word_) {
      const std::vector<uint32_t>& pieces = model_.pieces_of_mark;
      if (pieces.size() == 1 && IdOf(pieces[0]) == model_.unknown_id) return Unknown(end);
      for (const uint32_t piece : pieces) Add(piece, end);
    }
    while (node_ != model_.suffix_root && node_ != model_.after_punctuation) {
      if (!FallBack(end)) return Unknown(end);
    }
  }

  void Unknown(int32_t end) {
    *word_ = {word_start_, end, model_.unknown_id, Span::kUnknown};
    next_ = word_ + 1;
  }

  const WordpieceAutomaton& model_;
  std::string_view text_;
  int32_t size_;
  Span* next_;
  Span* word_ = nullptr;  // The first piece of the word at hand.
  int32_t word_start_ = 0;
  int32_t piece_start_ = 0;
  uint32_t node_ = 0;
  int32_t code_ = 0;  // The character last offered to the trie.
};

struct CutOp : SpansOp {
  static constexpr OpTraits kTraits = {.name = "FastWordpiece", .sized_by_data = true};
  std::shared_ptr<const WordpieceAutomaton> model;

  std::string Attributes() const { return AddressOf(model); }
  void Evaluate(Frame& frame) const {
    Collect(frame, [&](std::string_view text, Span* next) {
      Cutter cutter(*model, text, next);
      return model->finds_words ? cutter.CutText() : cutter.CutWord();
    });
  }
};

struct JoinOp {
  static constexpr OpTraits kTraits = {.name = "JoinWordpieces"};
  std::shared_ptr<const WordpieceAutomaton> model;

  std::string Attributes() const { return AddressOf(model); }
  static void Infer(Inference& shapes) { shapes.Set(0, {RowSplitsLength(shapes, 0) - 1}); }
  void Evaluate(Frame& frame) const {
    Detokenize(frame, 0, std::ssize(model->spellings),
               [&](int64_t id, bool is_first, TextWriter& out) {
                 const bool is_suffix = model->is_suffix[id] != 0;
                 if (is_first && is_suffix) out.Append(model->suffix_mark);
                 if (!is_first && !is_suffix) out.Append(' ');
                 out.Append(model->spellings[id]);
               });
  }
};

}  // namespace

void WordpieceAutomaton::Check() const {
  if (fallbacks.size() != trie.size() || spellings.size() != is_suffix.size()) Damaged();
  for (uint32_t node = 0; node < trie.size(); ++node) {
    const auto [next, listed] = fallbacks[node];
    if (!trie.IsNode(node) || next == kNone) continue;
    if (!trie.IsNode(next)) Damaged();
    if (trie.ValueAt(node) == kNone && (listed >> 8) + (listed & 0xff) >= pieces.size()) Damaged();
  }
}

Spans CutByAutomaton(Value texts, std::shared_ptr<const WordpieceAutomaton> automaton) {
  return EmitSpans(CutOp{{}, std::move(automaton)}, texts);
}

Value JoinWordpieces(const RaggedRows& ids, std::shared_ptr<const WordpieceAutomaton> automaton) {
  return Emit(JoinOp{std::move(automaton)}, {AsInt64(ids.values), AsInt64(ids.row_splits)},
              DType::kString);
}

}  // namespace vivace
