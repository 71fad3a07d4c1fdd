#include "peer/distribution.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "base/convert.h"
#include "base/fail.h"

namespace vivace::cli {
namespace {

using Series = std::vector<double>;

constexpr int64_t kMostElements = 4096;
constexpr double kFarOut = 1e100;  // Stands for what is not finite.

// Strings are put in an arbitrary order, which the test does not mind.
Series NumbersOf(const TensorView& tensor) {
  Series numbers(tensor.size());
  if (tensor.dtype() == DType::kString) {
    std::ranges::transform(tensor.values<std::string_view>(), numbers.begin(), [](auto text) {
      return static_cast<double>(std::hash<std::string_view>()(text) % 1000);
    });
  } else {
    Convert(tensor, {tensor.shape(), numbers.data()});
  }
  for (double& x : numbers) x = std::isnan(x) ? 2 * kFarOut : std::clamp(x, -kFarOut, kFarOut);
  return numbers;
}

// Numbers within `slack` of each other count as equal.
double Gap(Series a, Series b, double slack) {
  std::ranges::sort(a);
  std::ranges::sort(b);
  int64_t most = 0;
  for (int64_t i = 0; i < std::ssize(a); ++i) {
    most = std::max({most, i + 1 - (std::ranges::upper_bound(b, a[i] + slack) - b.begin()),
                     i + 1 - (std::ranges::upper_bound(a, b[i] + slack) - a.begin())});
  }
  return static_cast<double>(most) / static_cast<double>(a.size());
}

// Adds how far each draw of an element is from the mean of both sides, in their usual distances.
void AddDistances(const Series& a, const Series& b, double slack, Series& from_a, Series& from_b) {
  const auto mean_of = [&](auto f) {
    double sum = 0;
    for (size_t i = 0; i < a.size(); ++i) sum += f(a[i]) + f(b[i]);
    return sum / static_cast<double>(2 * a.size());
  };
  const double mean = mean_of(std::identity());
  const double usual = mean_of([&](double x) { return std::abs(x - mean); });
  for (size_t i = 0; usual > 100 * slack && i < a.size(); ++i) {
    from_a[i] += std::abs(a[i] - mean) / usual;
    from_b[i] += std::abs(b[i] - mean) / usual;
  }
}

}  // namespace

void Draws::Add(const TensorView& output) {
  const Series numbers = NumbersOf(output);
  if (elements_.empty()) {
    stride_ = output.size() / kMostElements | 1;
    elements_.resize((output.size() + stride_ - 1) / stride_ + 1);
  }
  for (size_t i = 0; i + 1 < elements_.size(); ++i) {
    elements_[i].push_back(i * stride_ < numbers.size() ? numbers[i * stride_] : 0);
  }
  elements_.back().push_back(static_cast<double>(output.size()));
}

Difference Draws::Compare(std::string name, const Draws& expected,
                          const Tolerance& tolerance) const {
  const size_t count =
      stride_ == expected.stride_ ? std::min(elements_.size(), expected.elements_.size()) - 1 : 0;
  const size_t draws = elements_.back().size();
  Difference difference = {std::move(name)};
  difference.allowed =
      std::sqrt(std::log(2e6 * static_cast<double>(count + 2)) / static_cast<double>(draws));
  const auto note = [&](double gap, std::string where) {
    if (gap <= difference.largest) return;
    difference.largest = gap;
    difference.where = std::move(where);
  };
  double largest = 0;
  for (size_t i = 0; i < count; ++i) {
    for (const double x : expected.elements_[i]) {
      if (std::abs(x) < kFarOut) largest = std::max(largest, std::abs(x));
    }
  }
  const double slack = tolerance.absolute + tolerance.relative * largest;
  Series distances(draws);
  Series expected_distances(draws);
  for (size_t i = 0; i < count; ++i) {
    note(Gap(elements_[i], expected.elements_[i], slack),
         fmt::format("in the distribution of element {}", i * stride_));
    AddDistances(elements_[i], expected.elements_[i], slack, distances, expected_distances);
  }
  note(Gap(distances, expected_distances, 0.01 * std::sqrt(count)),
       "in how widely its draws spread");
  note(Gap(elements_.back(), expected.elements_.back(), 0), "in its size");
  return difference;
}

}  // namespace vivace::cli
