#include "text/word_encoder.h"

#include <utility>

#include "base/fail.h"
#include "text/encoding.h"
#include "text/letter_case.h"

namespace vivace {
namespace {

// Valid until this thread's next call.
TextPool& FreshPool() {
  thread_local TextPool pool;
  pool.Clear();
  return pool;
}

// Takes a surrogate, which a Python string may hold, for one character too.
template <typename Visit>
void ForEachCharacter(std::string_view text, Visit visit) {
  for (size_t start = 0, end = 0; start < text.size(); start = end) {
    for (++end; end < text.size() && IsContinuationByte(text[end]);) ++end;
    visit(text.substr(start, end - start));
  }
}

}  // namespace

WordEncoder::WordEncoder(Options options, Tensor words, std::vector<int32_t> ids)
    : options_(std::move(options)),
      words_(std::move(words)),
      ids_(std::move(ids)),
      ascii_filters_(IsAscii(options_.filters)) {
  ids_.insert(ids_.begin(), options_.unknown.value_or(kDrop));
  for (const char byte : options_.filters + (options_.split.size() == 1 ? options_.split : "")) {
    if (IsAscii({&byte, 1})) delimiters_.Add(byte);
  }
}

std::string_view WordEncoder::Lowered(std::string_view text, TextWriter& writer) const {
  if (!options_.lower) return text;
  AppendLowerUtf8(text, writer, /*replace_malformed=*/false);
  return writer.Finish();
}

std::string_view WordEncoder::Filtered(std::string_view text, TextWriter& writer) const {
  ForEachCharacter(text, [&](std::string_view character) {
    const bool filtered = character.size() == 1
                              ? delimiters_.Has(character[0])
                              : options_.filters.find(character) != std::string::npos;
    writer.Append(filtered ? options_.split : character);
  });
  return writer.Finish();
}

template <typename Visit>
void WordEncoder::ForEachToken(std::string_view text, TextWriter& writer, Visit visit) const {
  if (options_.char_level) return ForEachCharacter(text, visit);
  if (options_.split.size() == 1 && (ascii_filters_ || IsAscii(text))) {
    return ForEachWord(text, delimiters_, visit);
  }
  ForEachPiece(Filtered(text, writer), options_.split, -1, [&](std::string_view piece) {
    if (!piece.empty()) visit(piece);
  });
}

[[gnu::always_inline]] inline int32_t WordEncoder::IdOf(std::string_view word) const {
  const int64_t position = words_.Find(word);
  if (!options_.unknown && position == KeyIndex::kAbsent) {
    Fail<InputError>("the word {} is not known, and the oov_token has no id", Quote(word));
  }
  return ids_[position + 1];
}

void WordEncoder::AppendText(std::string_view text, std::vector<int32_t>& ids) const {
  TextPool& pool = FreshPool();
  // First in the pool, so it is aligned. No text has more tokens than this, even once lowered.
  auto* const found =
      reinterpret_cast<int32_t*>(pool.Allocate((text.size() + 1) * sizeof(int32_t)));
  int32_t* next = found;
  TextWriter writer(pool);
  ForEachToken(Lowered(text, writer), writer, [&](std::string_view word) {
    *next = IdOf(word);
    next += *next != kDrop ? 1 : 0;
  });
  ids.insert(ids.end(), found, next);
}

void WordEncoder::AppendWord(std::string_view word, std::vector<int32_t>& ids) const {
  TextWriter writer(FreshPool());
  if (const int32_t id = IdOf(Lowered(word, writer)); id != kDrop) ids.push_back(id);
}

}  // namespace vivace
