#include "text/regex.h"

#include <algorithm>

#include <re2/re2.h>

#include "base/fail.h"
#include "base/fork.h"
#include "text/encoding.h"

namespace vivace {
namespace {

re2::StringPiece Piece(std::string_view text) { return {text.data(), text.size()}; }

// RE2 takes locks to compile and to match, so it is only ever called within a NoFork.
std::unique_ptr<RE2> Compile(const std::string& pattern) {
  const NoFork no_fork;
  return std::make_unique<RE2>(pattern, RE2::Quiet);
}

// Whether a valid pattern is one list in brackets that can match nothing but ASCII.
bool IsAsciiClass(std::string_view pattern) {
  static constexpr ByteSet kAsciiEscapes("!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~ dswtnrfv");
  if (pattern.size() < 3 || pattern[0] != '[' || pattern[1] == '^' || !IsAscii(pattern) ||
      pattern.find("[:") != pattern.npos) {
    return false;
  }
  size_t at = 1;
  for (; at + 1 < pattern.size() && pattern[at] != ']'; ++at) {
    if (pattern[at] == '\\' && !kAsciiEscapes.Has(pattern[++at])) return false;
  }
  return at + 1 == pattern.size() && pattern[at] == ']';
}

void ReplaceBytes(std::string_view text, const ByteSet& set, std::string_view rewrite,
                  TextWriter& out) {
  if (rewrite.size() > 1) {
    for (const char byte : text) set.Has(byte) ? out.Append(rewrite) : out.Append(byte);
    return;
  }
  char* const start = out.Reserve(text.size());
  char* to = start;
  if (rewrite.empty()) {
    for (const char byte : text) {
      *to = byte;
      to += set.Has(byte) ? 0 : 1;
    }
  } else {
    for (const char byte : text) *to++ = set.Has(byte) ? rewrite[0] : byte;
  }
  out.Advance(to - start);
}

}  // namespace

Regex::Regex(std::string_view pattern) : pattern_(pattern), compiled_(Compile(pattern_)) {
  if (!compiled_->ok()) {
    Fail<InputError>("{} is not a regular expression: {}", Quote(pattern), compiled_->error());
  }
  plain_ = !pattern.empty() && pattern.find_first_of("\\^$.|?*+()[]{}") == pattern.npos;
  is_one_group_ = pattern.starts_with('(') && !pattern.starts_with("(?") &&
                  pattern.ends_with(')') && Compile(pattern_.substr(1, pattern.size() - 2))->ok();
  if (!IsAsciiClass(pattern)) return;
  single_bytes_.emplace();
  for (int code = 0; code < 0x80; ++code) {
    const auto byte = static_cast<char>(code);
    if (FullMatch({&byte, 1})) single_bytes_->Add(byte);
  }
}

Regex::~Regex() = default;

bool Regex::FullMatch(std::string_view text) const {
  const NoFork no_fork;
  return RE2::FullMatch(Piece(text), *compiled_);
}

std::optional<Regex::Found> Regex::Find(std::string_view text) const {
  if (compiled_->NumberOfCapturingGroups() == 0) return std::nullopt;
  const NoFork no_fork;
  re2::StringPiece parts[2];
  const int count = is_one_group_ ? 1 : 2;  // Only the whole match is found at the DFA's speed.
  if (!compiled_->Match(Piece(text), 0, text.size(), RE2::UNANCHORED, parts, count))
    return std::nullopt;
  return Found{{parts[count - 1].data(), parts[count - 1].size()},
               static_cast<size_t>(parts[0].end() - text.data())};
}

void Regex::Replace(std::string_view text, std::string_view rewrite, bool all,
                    TextWriter& out) const {
  const bool fixed_rewrite = rewrite.find('\\') == rewrite.npos;
  if (fixed_rewrite && all && single_bytes_)
    return ReplaceBytes(text, *single_bytes_, rewrite, out);
  if (fixed_rewrite && plain_) {
    std::string_view gap;
    return ForEachPiece(text, pattern_, all ? -1 : 1, [&](std::string_view piece) {
      out.Append(std::exchange(gap, rewrite));
      out.Append(piece);
    });
  }
  std::string replaced(text);
  if (const NoFork no_fork; all) {
    RE2::GlobalReplace(&replaced, *compiled_, Piece(rewrite));
  } else {
    RE2::Replace(&replaced, *compiled_, Piece(rewrite));
  }
  out.Append(replaced);
}

}  // namespace vivace
