#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace vivace::cli {

// Results go to standard output, and everything else to standard error. Colour is used on a
// terminal, unless NO_COLOR is set.

enum class Style : uint8_t { kPlain, kBold, kBad, kGood };

void Print(std::string_view text);  // As it is. Throws FileError if that fails.
void PrintLine(std::string_view text, Style style = Style::kPlain);  // Made Printable.
void Warn(std::string_view message);
void PrintError(std::string_view message);

// Rows of cells under headings. A heading that starts with '>' has its column aligned right.
struct Table {
  struct Row {
    std::vector<std::string> cells;
    Style style = Style::kPlain;
  };

  void Add(std::vector<std::string> cells, Style style = Style::kPlain) {
    rows.push_back({std::move(cells), style});
  }

  std::vector<std::string> headings;
  std::vector<Row> rows;
};

// Lays out a table, which may come in parts: the headings come once, and columns never narrow.
class TableLayout {
 public:
  explicit TableLayout(bool coloured) : coloured_(coloured) {}
  std::string Format(const Table& table);

 private:
  bool coloured_;
  std::vector<size_t> widths_;
};

bool UsesColour();  // On standard output.
void PrintTable(const Table& table);

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

// A bar that appears on a terminal once the work has taken a moment, and is wiped at the end.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void Show(double share, int64_t done, std::string_view noun);

 private:
  bool enabled_;
  bool shown_ = false;
  Stopwatch since_shown_;
};

}  // namespace vivace::cli
