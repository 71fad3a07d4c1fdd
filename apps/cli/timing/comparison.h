#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "terminal.h"
#include "timing/benchmark.h"
#include "timing/statistics.h"

namespace vivace::cli {

enum class Verdict : uint8_t { kUnchanged, kSlower, kFaster };
std::string NameOf(Verdict verdict);

// One measurement of one result.
struct Point {
  std::string label;
  std::vector<double> times;   // Each round's median.
  std::optional<Ratio> ratio;  // To the first point of its series.
  Verdict verdict = Verdict::kUnchanged;
};

// The same measurement, in the order given.
struct Series {
  std::string title;
  std::vector<Point> points;
  std::optional<Point> vivace;  // Beside a series of Pythons. It is shown, and not judged.
  std::optional<Trend> trend;
  Verdict trend_verdict = Verdict::kUnchanged;
};

struct Comparison {
  std::vector<Series> series;
  std::vector<std::string> warnings;
  Table differences;  // The machines' and libraries' descriptions that are not the same in all.
  std::string conclusion;
  bool regression = false;
};

// Compares each later result with the first or, given just one, each later Python in it with the
// first. A point is slower if the ratio passes 1 + `threshold` and the rank test agrees, at a level
// that keeps the chance of any false alarm below 5%. Throws InputError if nothing can be compared.
Comparison CompareResults(std::span<const std::string> paths, double threshold);

// For people.
Table TableOf(const Series& series);
std::string DescribeTrend(const Series& series);  // Empty if there is none.

}  // namespace vivace::cli
