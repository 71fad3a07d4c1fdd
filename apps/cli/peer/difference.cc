#include "peer/difference.h"

#include <algorithm>
#include <cmath>

#include "base/convert.h"
#include "base/fail.h"

namespace vivace::cli {
namespace {

Shape Position(int64_t index, Shape shape) {
  for (int axis = shape.size() - 1; axis >= 0; --axis) {
    const int64_t size = shape[axis];
    shape[axis] = index % size;
    index /= size;
  }
  return shape;
}

// A complex number is two real ones.
std::vector<double> Numbers(const TensorView& tensor) {
  const bool complex = tensor.dtype() == DType::kComplex64;
  return ToDoubles(complex ? TensorView(DType::kFloat32, {2 * tensor.size()}, tensor.bytes())
                           : tensor);
}

Difference OfStrings(std::string name, const TensorView& actual, const TensorView& expected) {
  const auto ours = actual.values<std::string_view>();
  const auto [one, other] = std::ranges::mismatch(ours, expected.values<std::string_view>());
  if (one == ours.end()) return {std::move(name)};
  return {std::move(name), HUGE_VAL, 0,
          fmt::format("at {}: {}, expected {}", Position(one - ours.begin(), actual.shape()),
                      Quote(*one), Quote(*other)),
          actual.rank() > 0 ? Position(one - ours.begin(), actual.shape())[0] : -1};
}

}  // namespace

Difference FindDifference(std::string name, const TensorView& actual, const TensorView& expected,
                          const Tolerance& tolerance) {
  const auto both = [&](DType dtype) {
    return (actual.dtype() == dtype) == (expected.dtype() == dtype);
  };
  if (actual.shape() != expected.shape() || !both(DType::kString) || !both(DType::kComplex64)) {
    return {std::move(name), HUGE_VAL, 0,
            fmt::format("{} {}, expected {} {}", actual.dtype(), actual.shape(), expected.dtype(),
                        expected.shape())};
  }
  if (actual.dtype() == DType::kString) return OfStrings(std::move(name), actual, expected);

  const std::vector<double> ours = Numbers(actual);
  const std::vector<double> theirs = Numbers(expected);
  Difference difference = {std::move(name)};
  double magnitude = 0;
  int64_t worst = -1;
  for (int64_t i = 0; i < std::ssize(ours); ++i) {
    if (std::isfinite(theirs[i])) magnitude = std::max(magnitude, std::abs(theirs[i]));
    if (ours[i] == theirs[i] || (std::isnan(ours[i]) && std::isnan(theirs[i]))) continue;
    const double gap = std::isnan(ours[i] - theirs[i]) ? HUGE_VAL : std::abs(ours[i] - theirs[i]);
    if (gap > difference.largest) worst = i;
    difference.largest = std::max(difference.largest, gap);
  }
  if (worst >= 0) {
    const Shape position = Position(worst / (std::ssize(ours) / actual.size()), actual.shape());
    difference.where =
        fmt::format("at {}: {:.7g}, expected {:.7g}", position, ours[worst], theirs[worst]);
    if (!position.empty()) difference.row = position[0];
  }
  const bool exact = IsInteger(actual.dtype()) || actual.dtype() == DType::kBool;
  difference.allowed =
      std::max(tolerance.rounding, exact ? 0 : tolerance.absolute + tolerance.relative * magnitude);
  return difference;
}

}  // namespace vivace::cli
