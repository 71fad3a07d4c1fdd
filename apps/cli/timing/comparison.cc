#include "timing/comparison.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/fail.h"
#include "wording.h"

namespace vivace::cli {
namespace {

constexpr double kFalseAlarms = 0.05;
constexpr size_t kLeastForTrend = 5;  // Fewer could not pass the test, even in perfect order.

std::string Conditions(const Runtime& runtime, const Measurement& measurement) {
  return fmt::format("batch {}, {}, {}", measurement.batch_size, Count(runtime.threads, "thread"),
                     Count(measurement.callers, "caller"));
}

Series& SeriesTitled(std::vector<Series>& all, const std::string& title) {
  const auto found = std::ranges::find(all, title, &Series::title);
  return found != all.end() ? *found : all.emplace_back(Series{title});
}

std::vector<Series> AcrossPythons(const Benchmark& result) {
  std::vector<Series> all;
  std::map<std::string, Point> vivace;
  for (const Runtime& runtime : result.runtimes) {
    for (const Measurement& measurement : runtime.measurements) {
      const std::string conditions = Conditions(runtime, measurement);
      Point point = {runtime.name, measurement.RoundMedians()};
      if (runtime.environment == 0) {
        vivace[conditions] = std::move(point);
        continue;
      }
      Series& series = SeriesTitled(all, measurement.method + ", " + conditions);
      series.points.push_back(std::move(point));
      if (vivace.contains(conditions)) series.vivace = vivace[conditions];
    }
  }
  return all;
}

std::vector<Series> AcrossFiles(std::span<const Benchmark> results,
                                std::span<const std::string> paths) {
  std::vector<Series> all;
  for (size_t i = 0; i < results.size(); ++i) {
    for (const Runtime& runtime : results[i].runtimes) {
      const std::string who =
          runtime.environment == 0 ? "vivace" : fmt::format("Python {}", runtime.environment);
      for (const Measurement& one : runtime.measurements) {
        SeriesTitled(all, fmt::format("{}: {}, {}", who, one.method, Conditions(runtime, one)))
            .points.push_back({fmt::format("{} ({})", paths[i], runtime.name), one.RoundMedians()});
      }
    }
  }
  return all;
}

void Measure(Series& series) {
  const auto compare = [&](Point& point) {
    point.ratio = FindRatio(series.points[0].times, point.times);
  };
  std::for_each(series.points.begin() + 1, series.points.end(), compare);
  if (series.vivace) compare(*series.vivace);
  if (series.points.size() < kLeastForTrend) return;
  std::vector<double> medians;
  for (const Point& point : series.points) medians.push_back(Median(point.times));
  series.trend = FindTrend(medians);
}

// The chance of a false alarm is shared out among the tests, as Bonferroni has it: a trend gets a
// share, and the points of a series one between them.
void Judge(Comparison& comparison, double threshold) {
  double shares = 0;
  for (const Series& series : comparison.series) shares += series.trend ? 2 : 1;
  int64_t slower = 0;
  const auto verdict = [&](double ratio, double p, double level) {
    if (p > level || std::abs(std::log(ratio)) <= std::log1p(threshold)) return Verdict::kUnchanged;
    slower += ratio > 1 ? 1 : 0;
    return ratio > 1 ? Verdict::kSlower : Verdict::kFaster;
  };
  bool too_few = false;
  for (Series& series : comparison.series) {
    for (Point& point : std::span(series.points).subspan(1)) {
      const double level = kFalseAlarms / shares / static_cast<double>(series.points.size() - 1);
      point.verdict = verdict(point.ratio->estimate, point.ratio->p, level);
      too_few |= point.ratio->least_p > level;
    }
    if (series.trend) {
      series.trend_verdict = verdict(series.trend->ratio, series.trend->p, kFalseAlarms / shares);
    }
  }
  if (too_few) {
    comparison.warnings.emplace_back(
        "there are too few rounds to find any difference: use more --rounds");
  }
  comparison.regression = slower > 0;
  comparison.conclusion =
      slower > 0 ? fmt::format("Regression: {} of more than {:g}%.", Count(slower, "slowdown"),
                               threshold * 100)
                 : fmt::format("No slowdown of more than {:g}% was found.", threshold * 100);
}

// A row for each name whose value is not the same in all the objects.
void AddDifferences(const std::vector<Json>& objects, Table& table) {
  std::map<std::string, std::vector<std::string>> values;
  for (size_t i = 0; i < objects.size(); ++i) {
    for (const auto& [name, value] : objects[i].AsObject()) {
      values[name].resize(objects.size(), "none");
      values[name][i] = value.is_string() ? value.AsString() : value.Dump();
    }
  }
  for (auto& [name, row] : values) {
    row.erase(std::unique(row.begin(), row.end()), row.end());
    if (row.size() > 1) table.Add({name, Join(row, " → ")});
  }
}

void NoteDifferences(std::span<const Benchmark> results, Comparison& comparison) {
  Table& table = comparison.differences;
  table.headings = {"What differs", "In order"};
  std::vector<Json> machines;
  std::vector<Json> subjects;
  std::map<int64_t, std::vector<Json>> libraries;  // For each list of runtimes that is compared.
  for (const Benchmark& result : results) {
    machines.push_back(result.machine);
    subjects.emplace_back(
        Json::Object{{"model", Json(result.model)}, {"inputs", Json(result.inputs)}});
    for (const Runtime& runtime : result.runtimes) {
      if (runtime.threads != result.runtimes[0].threads) continue;
      const int64_t list =
          results.size() > 1 ? runtime.environment : std::min<int64_t>(runtime.environment, 1);
      libraries[list].push_back(runtime.libraries);
    }
  }
  AddDifferences(machines, table);
  if (!table.rows.empty()) {
    comparison.warnings.emplace_back(
        "the machines differ, which may explain any difference in time");
  }
  AddDifferences(subjects, table);
  for (const auto& entry : libraries) AddDifferences(entry.second, table);
}

std::string Times(double ratio) {
  if (!std::isfinite(ratio)) return "∞";
  return ratio > 0 && ratio < 0.1 ? fmt::format("1/{:.0f}", 1 / ratio)
                                  : fmt::format("{:.2f}", ratio);
}

}  // namespace

std::string NameOf(Verdict verdict) {
  return verdict == Verdict::kSlower   ? "slower"
         : verdict == Verdict::kFaster ? "faster"
                                       : "unchanged";
}

Comparison CompareResults(std::span<const std::string> paths, double threshold) {
  std::vector<Benchmark> results;
  for (const std::string& path : paths) results.push_back(Benchmark::Read(path));
  Comparison comparison = {results.size() == 1 ? AcrossPythons(results[0])
                                               : AcrossFiles(results, paths)};
  std::erase_if(comparison.series, [&](const Series& series) {
    if (series.points.size() > 1 || series.vivace) return false;
    comparison.warnings.push_back("only one result has " + series.title);
    return true;
  });
  if (comparison.series.empty()) {
    Fail<InputError>(
        "there is nothing to compare. Give two results with the same batch size, "
        "threads and callers, or one that was made with --python.");
  }
  for (Series& series : comparison.series) Measure(series);
  Judge(comparison, threshold);
  NoteDifferences(results, comparison);
  return comparison;
}

Table TableOf(const Series& series) {
  Table table{{"", ">Median", ">Ratio", "95% interval", ">p", ""}};
  const auto add = [&](const Point& point, bool judged) {
    std::vector<std::string> cells = {point.label, Duration(Median(point.times))};
    if (const auto& ratio = point.ratio) {
      cells.insert(cells.end(),
                   {Times(ratio->estimate), Times(ratio->low) + " to " + Times(ratio->high),
                    fmt::format("{:.2g}", ratio->p), judged ? NameOf(point.verdict) : ""});
    }
    constexpr Style kStyles[] = {Style::kPlain, Style::kBad, Style::kGood};
    table.Add(std::move(cells), kStyles[static_cast<int>(point.verdict)]);
  };
  for (const Point& point : series.points) add(point, true);
  if (series.vivace) add(*series.vivace, false);
  return table;
}

std::string DescribeTrend(const Series& series) {
  if (!series.trend) return {};
  return fmt::format("Trend: {:+.1f}% from first to last, p = {:.2g}: {}.",
                     (series.trend->ratio - 1) * 100, series.trend->p,
                     NameOf(series.trend_verdict));
}

}  // namespace vivace::cli
