#include "timing/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace vivace::cli {
namespace {

// Each test counts how many of some differences are positive. These give the exact chance of each
// count when nothing has changed.
using Distribution = std::vector<double>;

Distribution NormalCounts(size_t most, double variance) {
  Distribution chances(most + 1);
  for (size_t i = 0; i <= most; ++i) {
    const double distance = static_cast<double>(i) - static_cast<double>(most) / 2;
    chances[i] = std::exp(-distance * distance / (2 * variance)) / std::sqrt(2 * M_PI * variance);
  }
  return chances;
}

// Past this many samples the normal curve is as good, and much cheaper.
constexpr size_t kMostExact = 50;

Distribution InversionCounts(size_t n) {
  if (n > kMostExact) {
    return NormalCounts(n * (n - 1) / 2, static_cast<double>(n * (n - 1) * (2 * n + 5)) / 72);
  }
  Distribution chances = {1};
  for (size_t item = 2; item <= n; ++item) {
    // The new item is as likely to pass any number of those before it.
    Distribution next(chances.size() + item - 1);
    for (size_t i = 0; i < chances.size(); ++i) {
      for (size_t k = 0; k < item; ++k) next[i + k] += chances[i] / static_cast<double>(item);
    }
    chances = std::move(next);
  }
  return chances;
}

Distribution RankSumCounts(size_t m, size_t n) {
  if (std::min(m, n) > kMostExact) {
    return NormalCounts(m * n, static_cast<double>(m * n * (m + n + 1)) / 12);
  }
  // The largest of i + j samples is one of the j with chance j / (i + j), and then beats all i.
  std::vector<Distribution> by_j(n + 1, Distribution{1});
  for (size_t i = 1; i <= m; ++i) {
    for (size_t j = 1; j <= n; ++j) {
      const double share = static_cast<double>(j) / static_cast<double>(i + j);
      by_j[j].resize(i * j + 1);
      for (double& chance : by_j[j]) chance *= 1 - share;
      for (size_t u = 0; u < by_j[j - 1].size(); ++u) by_j[j][u + i] += share * by_j[j - 1][u];
    }
  }
  return by_j[n];
}

// `shifts` are differences of logarithms. One that is zero counts against a finding.
Ratio Judge(std::vector<double> shifts, Distribution chances) {
  std::sort(shifts.begin(), shifts.end());
  std::partial_sum(chances.begin(), chances.end(), chances.begin());
  const auto fewer = std::min(std::ranges::count_if(shifts, [](double x) { return x >= 0; }),
                              std::ranges::count_if(shifts, [](double x) { return x <= 0; }));
  const auto tail = std::ranges::count_if(chances, [](double chance) { return chance <= 0.025; });
  return {.estimate = std::exp(Median(shifts)),
          .low = tail > 0 ? std::exp(shifts[tail - 1]) : 0,
          .high = tail > 0 ? std::exp(shifts[shifts.size() - tail]) : HUGE_VAL,
          .p = std::min(1.0, 2 * chances[fewer]),
          .least_p = std::min(1.0, 2 * chances[0])};
}

}  // namespace

double Quantile(std::vector<double> values, double share) {
  std::sort(values.begin(), values.end());
  const double place = share * static_cast<double>(values.size() - 1);
  const auto below = static_cast<size_t>(place);
  return std::lerp(values[below], values[std::min(below + 1, values.size() - 1)],
                   place - std::floor(place));
}

Ratio FindRatio(std::span<const double> before, std::span<const double> after) {
  std::vector<double> shifts;
  for (const double a : after) {
    for (const double b : before) shifts.push_back(std::log(a / b));
  }
  return Judge(std::move(shifts), RankSumCounts(before.size(), after.size()));
}

Trend FindTrend(std::span<const double> series) {
  if (series.size() < 2) return {};
  std::vector<double> slopes;
  for (size_t i = 0; i < series.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      slopes.push_back(std::log(series[i] / series[j]) / static_cast<double>(i - j));
    }
  }
  const Ratio step = Judge(std::move(slopes), InversionCounts(series.size()));
  return {std::pow(step.estimate, series.size() - 1), step.p};
}

}  // namespace vivace::cli
