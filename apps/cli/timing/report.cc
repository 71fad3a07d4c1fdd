#include "timing/report.h"

#include "base/fail.h"
#include "wording.h"

namespace vivace::cli {
namespace {

constexpr std::string_view kStyleSheet =
#include "timing/report.css.inc"
    ;

constexpr std::string_view kPage = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<title>vivace compare</title>
<style>{}</style>
<h1 class="{}">{}</h1>
<p>Each dot is the median time of a call in one round, and the line is their median. Ratios are to
the first row. p is the chance of so large a difference if there were none, by a rank test.</p>
{}</html>
)";

std::string HtmlTable(const Table& table) {
  const auto cell = [&](std::string_view tag, size_t column, std::string_view text) {
    const bool right = table.headings[column].starts_with('>');
    return fmt::format("<{0}{1}>{2}</{0}>", tag, right ? " class=\"number\"" : "", Markup(text));
  };
  std::string html = "<table>\n<tr>";
  for (size_t i = 0; i < table.headings.size(); ++i) {
    html += cell("th", i, table.headings[i].substr(table.headings[i].starts_with('>') ? 1 : 0));
  }
  for (const Table::Row& row : table.rows) {
    constexpr std::string_view kClasses[] = {"", "", "bad", "good"};
    html += fmt::format("</tr>\n<tr class=\"{}\">", kClasses[static_cast<int>(row.style)]);
    for (size_t i = 0; i < row.cells.size(); ++i) html += cell("td", i, row.cells[i]);
  }
  return html + "</tr>\n</table>\n";
}

}  // namespace

std::string HtmlReport(const Comparison& comparison) {
  std::string body;
  for (const std::string& warning : comparison.warnings) {
    body += fmt::format("<p class=\"warning\">Warning: {}.</p>\n", Markup(warning));
  }
  if (!comparison.differences.rows.empty()) body += HtmlTable(comparison.differences);
  for (const Series& series : comparison.series) {
    body += fmt::format("<section>\n{}{}<p>{}</p>\n</section>\n", PlotRounds({&series, 1}),
                        HtmlTable(TableOf(series)), Markup(DescribeTrend(series)));
  }
  return fmt::format(kPage, kStyleSheet, comparison.regression ? "bad" : "good",
                     Markup(comparison.conclusion), body);
}

}  // namespace vivace::cli
