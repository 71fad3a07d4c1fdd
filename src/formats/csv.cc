#include "formats/csv.h"

#include <algorithm>

#include "base/fail.h"

namespace vivace {
namespace {

bool IsBlank(std::string_view text) { return text.find_first_not_of(" \t") == text.npos; }

char DelimiterOf(std::string_view line) {
  for (const char candidate : {'\t', ';', ',', '|'}) {
    bool quoted = false;
    for (const char c : line) {
      quoted ^= c == '"';
      if (c == candidate && !quoted) return c;
    }
  }
  return ',';
}

}  // namespace

CsvReader::CsvReader(const std::string& path, int64_t skipped_lines) : lines_(path) {
  while (lines_.line_number() < skipped_lines && lines_.Next(line_)) continue;
}

bool CsvReader::Next(std::vector<std::string>& cells) {
  while (NextRecord(cells)) {
    // A lone "" is how a file of one column writes an empty string.
    if (line_ == "\"\"" || !std::all_of(cells.begin(), cells.end(), IsBlank)) return true;
  }
  return false;
}

bool CsvReader::NextRecord(std::vector<std::string>& cells) {
  cells.clear();
  if (!lines_.Next(line_)) return false;
  line_number_ = lines_.line_number();
  if (IsBlank(line_)) return true;
  if (delimiter_ == 0 && line_.size() == 5 && line_.starts_with("sep=")) {
    delimiter_ = line_.back();
    return true;
  }
  if (delimiter_ == 0) delimiter_ = DelimiterOf(line_);

  for (size_t at = 0; at <= line_.size(); ++at) {
    std::string& cell = cells.emplace_back();
    const size_t start = line_.find_first_not_of(' ', at);
    if (start != std::string::npos && line_[start] == '"') {
      at = ReadQuoted(start + 1, cell, cells.size());
    } else {
      cell = line_.substr(at, line_.find(delimiter_, at) - at);
      at += cell.size();
    }
  }
  return true;
}

// Reads on from just after an opening quote, and returns the place of the cell's end.
size_t CsvReader::ReadQuoted(size_t at, std::string& cell, size_t column) {
  for (;;) {
    const size_t quote = line_.find('"', at);
    cell.append(line_, at, quote - at);
    if (quote == std::string::npos) {
      if (!lines_.Next(line_)) {
        Fail<InputError>("line {}, column {}: a quote is never closed", line_number_, column);
      }
      cell += '\n';
      at = 0;
    } else if (line_[quote + 1] == '"') {
      cell += '"';
      at = quote + 2;
    } else {
      const size_t end = std::min(line_.find_first_not_of(' ', quote + 1), line_.size());
      if (end == line_.size() || line_[end] == delimiter_) return end;
      Fail<InputError>("line {}, column {}: text follows a closing quote. Write a quote as \"\".",
                       lines_.line_number(), column);
    }
  }
}

std::string CsvText(std::string_view text) {
  const size_t start = text.find_first_not_of(" \t\r\n");
  const bool formula = start != text.npos && text.find_first_of("=+-@") == start;
  if (!formula && text.find_first_of(",;\t\"\r\n") == text.npos) return std::string(text);
  std::string cell = formula ? "\"'" : "\"";
  for (const char c : text) cell.append(c == '"' ? 2 : 1, c);
  return cell + '"';
}

}  // namespace vivace
