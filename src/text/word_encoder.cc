#include "text/word_encoder.h"

#include <algorithm>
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

void WordEncoder::AppendIds(std::span<const std::string_view> words,
                            std::vector<int32_t>& ids) const {
  int32_t found[KeyIndex::kBatch];
  words_.Find(words, found);
  int32_t* const end = found + words.size();
  if (const int32_t* absent = options_.unknown ? end : std::find(found, end, KeyIndex::kAbsent);
      absent != end) {
    Fail<InputError>("the word {} is not known, and the oov_token has no id",
                     Quote(words[absent - found]));
  }
  for (int32_t* at = found; at != end; ++at) *at = ids_[*at + 1];
  int32_t* kept = end;
  if (ids_[0] == kDrop) {
    kept = found;
    for (const int32_t id : std::span(found, end)) {
      *kept = id;
      kept += id != kDrop ? 1 : 0;  // Whether a word is known cannot be predicted.
    }
  }
  ids.insert(ids.end(), found, kept);
}

void WordEncoder::AppendText(std::string_view text, std::vector<int32_t>& ids) const {
  TextPool& pool = FreshPool();
  // First in the pool, so it is aligned. An array of views on the stack would be zeroed each time.
  using Batch = std::string_view[KeyIndex::kBatch];
  auto* const batch = reinterpret_cast<std::string_view*>(pool.Allocate(sizeof(Batch)));
  size_t count = 0;
  TextWriter writer(pool);
  ForEachToken(Lowered(text, writer), writer, [&](std::string_view word) {
    batch[count++] = word;
    if (count == KeyIndex::kBatch) AppendIds({batch, std::exchange(count, 0)}, ids);
  });
  AppendIds({batch, count}, ids);
}

void WordEncoder::AppendWord(std::string_view word, std::vector<int32_t>& ids) const {
  TextWriter writer(FreshPool());
  word = Lowered(word, writer);
  AppendIds({&word, 1}, ids);
}

}  // namespace vivace
