#include "terminal.h"

#include <algorithm>

#include "base/fail.h"
#include "base/files.h"
#include "base/process.h"
#include "base/streams.h"
#include "text/encoding.h"
#include "wording.h"

namespace vivace::cli {
namespace {

bool HasColour(std::FILE* stream) {
  return IsTerminal(stream) && !EnvironmentVariable("NO_COLOR") &&
         EnvironmentVariable("TERM") != "dumb";
}

std::string Styled(const std::string& text, Style style, bool coloured) {
  constexpr std::string_view kCodes[] = {"", "1", "31", "32"};
  if (!coloured || style == Style::kPlain) return text;
  return fmt::format("\x1b[{}m{}\x1b[0m", kCodes[static_cast<int>(style)], text);
}

void Report(const std::string& kind, Style style, std::string_view message) {
  const std::string line =
      fmt::format("{} {}\n", Styled(kind, style, HasColour(stderr)), Printable(message, "\n"));
  std::fputs(line.c_str(), stderr);
}

}  // namespace

bool UsesColour() { return HasColour(stdout); }

void Print(std::string_view text) { ReplaceFile("-", text); }

void PrintLine(std::string_view text, Style style) {
  Print(Styled(Printable(text, "\n"), style, UsesColour()) + "\n");
}

void Warn(std::string_view message) { Report("warning:", Style::kBold, message); }
void PrintError(std::string_view message) { Report("error:", Style::kBad, message); }

std::string TableLayout::Format(const Table& table) {
  const auto is_right = [&](size_t column) { return table.headings[column].starts_with('>'); };
  std::vector<Table::Row> rows = table.rows;
  if (widths_.empty()) {
    Table::Row& top = *rows.insert(rows.begin(), {table.headings, Style::kBold});
    for (size_t i = 0; i < top.cells.size(); ++i) top.cells[i].erase(0, is_right(i) ? 1 : 0);
    widths_.resize(top.cells.size());
  }
  for (Table::Row& row : rows) {
    for (size_t i = 0; i < row.cells.size(); ++i) {
      row.cells[i] = Printable(row.cells[i]);
      widths_[i] = std::max(widths_[i], CountUtf8Characters(row.cells[i]));
    }
  }
  std::string text;
  for (const Table::Row& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.cells.size(); ++i) {
      const std::string gap(widths_[i] - CountUtf8Characters(row.cells[i]), ' ');
      line += (is_right(i) ? gap + row.cells[i] : row.cells[i] + gap) + "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += Styled(line, row.style, coloured_) + "\n";
  }
  return text;
}

void PrintTable(const Table& table) { Print(TableLayout(UsesColour()).Format(table)); }

ProgressBar::ProgressBar() : enabled_(IsTerminal(stderr)) {}

ProgressBar::~ProgressBar() {
  if (shown_) std::fputs("\r\x1b[K", stderr);
}

void ProgressBar::Show(double share, int64_t done, std::string_view noun) {
  constexpr int kWidth = 30;
  if (!enabled_ || since_shown_.seconds() < 0.1) return;
  const std::string filled(static_cast<size_t>(std::clamp(share, 0.0, 1.0) * kWidth), '#');
  const std::string bar =
      share > 0 ? fmt::format("[{:.<{}}] {:3.0f}%  ", filled, kWidth, share * 100) : "";
  std::fputs(fmt::format("\r{}{}\x1b[K", bar, Count(done, noun)).c_str(), stderr);
  shown_ = true;
  since_shown_ = {};
}

}  // namespace vivace::cli
