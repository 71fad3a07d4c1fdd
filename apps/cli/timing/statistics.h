#pragma once

#include <span>
#include <vector>

namespace vivace::cli {

// Rank statistics: they assume nothing of how timings are distributed, and outliers barely move
// them. Each takes positive times, at least one in each span. Chances are two-sided.

double Quantile(std::vector<double> values, double share);
inline double Median(std::vector<double> values) { return Quantile(std::move(values), 0.5); }

// How many times as long one thing takes as another.
struct Ratio {
  double estimate = 1;  // Hodges and Lehmann's.
  // A 95% confidence interval. From 0 to infinity, if the samples are too few for one.
  double low = 0;
  double high = 0;
  double p = 1;        // The chance of so large a difference if there were none.
  double least_p = 1;  // The lowest that so many samples could give.
};

// By the Mann-Whitney test.
Ratio FindRatio(std::span<const double> before, std::span<const double> after);

struct Trend {
  double ratio = 1;  // Of the last time to the first, along the Theil-Sen line through all.
  double p = 1;      // By the Mann-Kendall test.
};
Trend FindTrend(std::span<const double> series);

}  // namespace vivace::cli
