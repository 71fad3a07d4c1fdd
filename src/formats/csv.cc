#include "formats/csv.h"

#include <algorithm>

#include "base/fail.h"

namespace vivace {
namespace {

constexpr size_t kTopLines = 200;
constexpr size_t kTopBytes = size_t{4} << 20;

bool IsBlank(std::string_view text) { return text.find_first_not_of(" \t") == text.npos; }

}  // namespace

CsvReader::CsvReader(const std::string& path, int64_t skipped_lines) : lines_(path) {
  while (lines_.line_number() < skipped_lines && lines_.Next(line_)) continue;
  above_ = lines_.line_number();
  for (size_t bytes = 0; top_.size() < kTopLines && bytes < kTopBytes && lines_.Next(line_);) {
    if (line_.size() == 5 && line_.starts_with("sep=") && std::ranges::all_of(top_, IsBlank)) {
      declared_ = line_.back();
      top_.clear();
      above_ = lines_.line_number();
    } else {
      bytes += top_.emplace_back(line_).size();
    }
  }
}

std::vector<CsvRecord> CsvReader::Preview(char delimiter) {
  Start(delimiter, 0);
  previewing_ = true;
  std::vector<CsvRecord> records;
  for (CsvRecord record;;) {
    try {
      if (!Next(record)) return records;
      if (!record.blank) records.push_back(record);
    } catch (const InputError&) {
      line_number_ = record.line;
    }
  }
}

void CsvReader::Start(char delimiter, int64_t line) {
  previewing_ = false;
  delimiter_ = delimiter;
  line_number_ = std::max(above_, line - 1);
}

bool CsvReader::NextLine() {
  if (line_number_ - above_ < std::ssize(top_)) {
    line_ = top_[line_number_ - above_];
  } else if (previewing_ || !lines_.Next(line_)) {
    return false;
  }
  ++line_number_;
  return true;
}

bool CsvReader::Next(CsvRecord& record) {
  record.cells.clear();
  if (!NextLine()) return false;
  record.line = line_number_;
  for (size_t at = 0; at <= line_.size(); ++at) {
    std::string& cell = record.cells.emplace_back();
    const size_t start = line_.find_first_not_of(' ', at);
    if (start != std::string::npos && line_[start] == '"') {
      at = ReadQuoted(start + 1, record);
    } else {
      cell = line_.substr(at, line_.find(delimiter_, at) - at);
      at += cell.size();
    }
  }
  record.blank = line_ != "\"\"" && std::ranges::all_of(record.cells, IsBlank);
  return true;
}

// Reads the record's last cell from just after its opening quote, and returns the place of its end.
size_t CsvReader::ReadQuoted(size_t at, CsvRecord& record) {
  std::string& cell = record.cells.back();
  const size_t column = record.cells.size();
  for (;;) {
    const size_t quote = line_.find('"', at);
    cell.append(line_, at, quote - at);
    if (quote == std::string::npos) {
      if (!NextLine()) {
        Fail<InputError>("line {}, column {}: a quote is never closed", record.line, column);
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
                       line_number_, column);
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
