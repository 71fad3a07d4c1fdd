#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/streams.h"

namespace vivace {

struct CsvRecord {
  std::vector<std::string> cells;
  int64_t line = 0;  // Where it starts.
  // Whether it is a blank line, or empty cells alone. A lone "" is not: a file of one column writes
  // an empty string so.
  bool blank = false;
};

// The records of a CSV file, quoted as in RFC 4180. The top of the file can be looked at under any
// delimiter before reading starts.
class CsvReader {
 public:
  static constexpr char kNoDelimiter = '\n';

  explicit CsvReader(const std::string& path, int64_t skipped_lines = 0);

  // What a first line "sep=X" says.
  std::optional<char> declared_delimiter() const { return declared_; }
  // The records at the top, but for blank and badly quoted ones.
  std::vector<CsvRecord> Preview(char delimiter);

  // Makes Next go on from a line at the top.
  void Start(char delimiter, int64_t line);
  // Returns false at the end of the file. Throws InputError for bad quoting.
  bool Next(CsvRecord& record);
  double progress() const { return lines_.progress(); }

 private:
  bool NextLine();
  size_t ReadQuoted(size_t at, CsvRecord& record);

  LineReader lines_;
  std::vector<std::string> top_;
  int64_t above_ = 0;  // The number of lines before `top_`.
  std::optional<char> declared_;
  bool previewing_ = false;
  char delimiter_ = ',';
  std::string line_;
  int64_t line_number_ = 0;
};

// `text` as a cell, quoted if need be. What a spreadsheet would take for a formula gets an
// apostrophe in front, which makes it text.
std::string CsvText(std::string_view text);

}  // namespace vivace
