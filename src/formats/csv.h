#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/streams.h"

namespace vivace {

// The records of a CSV file, quoted as in RFC 4180. The delimiter is the one that a first line
// "sep=X" names, or else the first of tab, semicolon and comma that the first record has. Blank
// lines and records of empty cells alone are left out.
class CsvReader {
 public:
  explicit CsvReader(const std::string& path, int64_t skipped_lines = 0);

  // Returns false at the end of the file. Throws InputError for bad quoting.
  bool Next(std::vector<std::string>& cells);
  int64_t line_number() const { return line_number_; }  // Where the last record starts.
  double progress() const { return lines_.progress(); }

 private:
  bool NextRecord(std::vector<std::string>& cells);
  size_t ReadQuoted(size_t at, std::string& cell, size_t column);

  LineReader lines_;
  std::string line_;
  int64_t line_number_ = 0;
  char delimiter_ = 0;
};

// `text` as a cell, quoted if need be. What a spreadsheet would take for a formula gets an
// apostrophe in front, which makes it text.
std::string CsvText(std::string_view text);

}  // namespace vivace
