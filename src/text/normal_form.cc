#include "text/normal_form.h"

#include <utf8proc.h>

#include <algorithm>
#include <span>
#include <string>

#include "text/encoding.h"
#include "text/letter_case.h"

namespace vivace {
namespace {

utf8proc_option_t OptionsOf(NormalForm form) {
  const bool composes = form != NormalForm::kNfd && form != NormalForm::kNfkd;
  int options = UTF8PROC_STABLE | (composes ? UTF8PROC_COMPOSE : UTF8PROC_DECOMPOSE);
  if (form != NormalForm::kNfc && form != NormalForm::kNfd) options |= UTF8PROC_COMPAT;
  if (form == NormalForm::kNfkcCasefold) options |= UTF8PROC_CASEFOLD | UTF8PROC_IGNORE;
  return static_cast<utf8proc_option_t>(options);
}

int CombiningClass(int32_t code) { return utf8proc_get_property(code)->combining_class; }

// Code points that Unicode keeps for invisible characters yet to come. utf8proc knows none of them.
bool IsReservedAsIgnorable(int32_t code) {
  return code == 0x2065 || (code >= 0xfff0 && code <= 0xfff8) || (code >> 12) == 0xe0;
}

// Normalizes a cluster at a time: a character, and those after it that may join it or trade places.
class Normalizer {
 public:
  Normalizer(std::string_view text, NormalForm form, TextWriter& out,
             std::vector<TextChange>* changes)
      : text_(text), options_(OptionsOf(form)), out_(out), changes_(changes) {}

  void Run() {
    for (size_t at = 0; at < text_.size();) {
      const Character character = FirstCharacter(text_.substr(at));
      if (character.code == Character::kMalformed) {
        Finish(at);
        Write(character.size, text_.substr(at, character.size));
        end_ = start_;
      } else if (const std::span<const int32_t> parts = Decomposed(character.code);
                 !parts.empty()) {
        if (!JoinsLast(parts[0])) Finish(at);
        cluster_.insert(cluster_.end(), parts.begin(), parts.end());
        end_ = at + character.size;
      }
      at += character.size;
    }
    Finish(text_.size());
  }

 private:
  std::span<const int32_t> Decomposed(int32_t code) {
    if ((options_ & UTF8PROC_IGNORE) != 0 && IsReservedAsIgnorable(code)) return {};
    const auto count = utf8proc_decompose_char(code, parts_, std::size(parts_), options_, nullptr);
    return {parts_, static_cast<size_t>(std::clamp<int64_t>(count, 0, std::size(parts_)))};
  }

  bool JoinsLast(int32_t code) const {
    if (code < 0x300 || cluster_.empty()) return false;
    if ((options_ & UTF8PROC_COMPOSE) == 0)
      return CombiningClass(code) != 0 && CombiningClass(cluster_.back()) != 0;
    const utf8proc_property_t& last = *utf8proc_get_property(cluster_.back());
    constexpr int kJoinsNothing = 0x8000;  // From here on, it starts no composition.
    if (CombiningClass(code) != 0)
      return cluster_.size() > 1 || last.combining_class != 0 || last.comb_index < kJoinsNothing;
    if ((code >= 0x1161 && code <= 0x1175) || (code >= 0x11a8 && code <= 0x11c2)) return true;
    int32_t pair[] = {cluster_.back(), code};  // Such as the two halves of an Indic vowel sign.
    return utf8proc_normalize_utf32(pair, 2, options_) == 1 || code == 0xcd5;
  }

  // Writes the cluster, and drops the ignorable characters between it and `limit`.
  void Finish(size_t limit) {
    const auto is_mark = [](int32_t code) { return CombiningClass(code) != 0; };
    for (auto mark = cluster_.begin(); cluster_.size() > 1;) {
      mark = std::find_if(mark, cluster_.end(), is_mark);
      if (mark == cluster_.end()) break;
      const auto after = std::find_if_not(mark, cluster_.end(), is_mark);
      std::ranges::stable_sort(mark, after, {}, CombiningClass);
      mark = after;
    }
    cluster_.resize(utf8proc_normalize_utf32(cluster_.data(), std::ssize(cluster_), options_));
    bytes_.clear();
    for (const int32_t code : cluster_) {
      uint8_t encoded[4];
      bytes_.append(encoded, encoded + utf8proc_encode_char(code, encoded));
    }
    cluster_.clear();
    Write(end_ - start_, bytes_);
    Write(limit - start_, "");
    end_ = limit;
  }

  void Write(size_t old_size, std::string_view bytes) {
    if (changes_ != nullptr && bytes != text_.substr(start_, old_size)) {
      changes_->push_back({static_cast<int64_t>(start_), static_cast<int64_t>(start_ + old_size),
                           written_, written_ + std::ssize(bytes)});
    }
    out_.Append(bytes);
    written_ += std::ssize(bytes);
    start_ += old_size;
  }

  std::string_view text_;
  utf8proc_option_t options_;
  TextWriter& out_;
  std::vector<TextChange>* changes_;
  size_t start_ = 0;  // Of the cluster in the text.
  size_t end_ = 0;
  int64_t written_ = 0;
  std::vector<int32_t> cluster_;
  std::string bytes_;
  int32_t parts_[32] = {};  // The longest decomposition, of U+FDFA, has 18.
};

}  // namespace

void AppendNormalized(std::string_view text, NormalForm form, TextWriter& out,
                      std::vector<TextChange>* changes) {
  if (!IsAscii(text)) return Normalizer(text, form, out, changes).Run();
  // One byte for another moves no offset, so it needs no entry.
  form == NormalForm::kNfkcCasefold ? AppendLowerAscii(text, out) : out.Append(text);
}

}  // namespace vivace
