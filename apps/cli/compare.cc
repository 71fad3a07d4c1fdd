#include <cmath>

#include "base/streams.h"
#include "commands.h"
#include "output/targets.h"
#include "timing/report.h"
#include "wording.h"

namespace vivace::cli {
namespace {

Json PointJson(const Point& point) {
  Json::Object members = {{"label", JsonText(point.label)}, {"median", Json(Median(point.times))}};
  if (const auto& ratio = point.ratio) {
    members.insert(members.end(),
                   {{"ratio", Json(ratio->estimate)},
                    {"low", Json(ratio->low)},
                    {"high", std::isfinite(ratio->high) ? Json(ratio->high) : Json()},
                    {"p", Json(ratio->p)},
                    {"verdict", Json(NameOf(point.verdict))}});
  }
  return Json(std::move(members));
}

Json SeriesJson(const Series& series) {
  Json::Object members = {{"title", JsonText(series.title)},
                          {"points", JsonList(series.points, PointJson)}};
  if (series.vivace) {
    members.emplace_back("vivace", Json::Object{{"median", Json(Median(series.vivace->times))},
                                                {"ratio", Json(series.vivace->ratio->estimate)}});
  }
  if (series.trend) {
    members.emplace_back("trend", Json::Object{{"ratio", Json(series.trend->ratio)},
                                               {"p", Json(series.trend->p)},
                                               {"verdict", Json(NameOf(series.trend_verdict))}});
  }
  return Json(std::move(members));
}

Json ComparisonJson(const Comparison& comparison) {
  Json::Object differences;
  for (const Table::Row& row : comparison.differences.rows) {
    differences.emplace_back(row.cells[0], row.cells[1]);
  }
  return Json(Json::Object{{"regression", Json(comparison.regression)},
                           {"warnings", JsonList(comparison.warnings, JsonText)},
                           {"differences", Json(std::move(differences))},
                           {"series", JsonList(comparison.series, SeriesJson)}});
}

void PrintComparison(const Comparison& comparison) {
  for (const Series& series : comparison.series) {
    PrintLine(series.title, Style::kBold);
    PrintTable(TableOf(series));
    if (series.trend) PrintLine(DescribeTrend(series));
    Print("\n");
  }
  if (!comparison.differences.rows.empty()) {
    PrintTable(comparison.differences);
    Print("\n");
  }
  PrintLine(comparison.conclusion, comparison.regression ? Style::kBad : Style::kGood);
}

}  // namespace

int Compare(const CompareOptions& options, bool json) {
  CheckOutputs({options.html, options.svg}, options.files);
  const Comparison comparison = CompareResults(options.files, options.threshold_percent / 100);
  if (!options.html.empty()) ReplaceFile(options.html, HtmlReport(comparison));
  if (!options.svg.empty()) ReplaceFile(options.svg, PlotRounds(comparison.series));
  for (const std::string& warning : comparison.warnings) Warn(warning);
  json ? Print(ComparisonJson(comparison).Dump() + "\n") : PrintComparison(comparison);
  return comparison.regression ? kFailure : kSuccess;
}

}  // namespace vivace::cli
