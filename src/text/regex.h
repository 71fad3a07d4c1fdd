#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "text/split.h"
#include "text/text_writer.h"

namespace re2 {
class RE2;
}

namespace vivace {

// A regular expression in RE2's syntax, over UTF-8. Threads may share one.
class Regex {
 public:
  explicit Regex(std::string_view pattern);  // Throws InputError if it is malformed.
  ~Regex();

  const std::string& pattern() const { return pattern_; }
  bool FullMatch(std::string_view text) const;

  struct Found {
    std::string_view group;  // What the first group matched. Its data is null if it took no part.
    size_t end;              // Of the whole match.
  };
  // The first match. A pattern without a group has none.
  std::optional<Found> Find(std::string_view text) const;

  // Appends `text` with its first match, or all, replaced by `rewrite`, in which \1 to \9 stand for
  // groups and \0 for the match. Only a pattern that RE2 has to run allocates: plain text and a
  // list of ASCII characters in brackets, which are most of those in models, do not.
  void Replace(std::string_view text, std::string_view rewrite, bool all, TextWriter& out) const;

 private:
  std::string pattern_;
  std::unique_ptr<const re2::RE2> compiled_;
  std::optional<ByteSet> single_bytes_;  // What it matches, if that is always one ASCII byte.
  bool is_one_group_ = false;
  bool plain_ = false;  // It matches its own text, and nothing else.
};

}  // namespace vivace
