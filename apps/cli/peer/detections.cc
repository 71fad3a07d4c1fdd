#include "peer/detections.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/convert.h"
#include "base/fail.h"

namespace vivace::cli {
namespace {

// Suppression drops a box that overlaps a better one by about this much, so either side may keep
// it.
constexpr double kOverlap = 0.45;

struct Found {
  double kind;
  double score;
  std::array<double, 4> box;
  bool matched = false;
};

struct List {
  std::vector<Found> found;
  double floor = 0;  // What scored less had no room.
};

// Empty unless there is a box, a class and a score for each object of each picture.
std::vector<List> ListsOf(const std::map<std::string, int>& roles,
                          std::span<const Tensor> outputs) {
  const Tensor& scored = outputs[roles.at("scores")];
  const std::vector<double> scores = ToDoubles(scored);
  const std::vector<double> boxes = ToDoubles(outputs[roles.at("boxes")]);
  const std::vector<double> kinds = ToDoubles(outputs[roles.at("classes")]);
  if (scored.rank() != 2 || !IsFloat(scored.dtype()) || boxes.size() != 4 * scores.size() ||
      kinds.size() != scores.size()) {
    return {};
  }
  std::vector<List> lists(scored.dim(0));
  const int64_t room = scored.dim(1);
  std::vector<double> counts(lists.size(), static_cast<double>(room));
  if (roles.contains("count")) counts = ToDoubles(outputs[roles.at("count")]);
  if (counts.size() != lists.size()) return {};
  for (size_t row = 0; row < lists.size(); ++row) {
    std::vector<Found>& found = lists[row].found;
    for (int64_t slot = 0; slot < room && static_cast<double>(slot) < counts[row]; ++slot) {
      const size_t i = row * room + slot;
      if (std::isnan(scores[i])) return {};
      found.push_back({kinds[i], scores[i]});
      std::copy_n(&boxes[4 * i], 4, found.back().box.begin());
    }
    std::ranges::stable_sort(found, std::greater(), &Found::score);
    if (room > 1 && std::ssize(found) == room) lists[row].floor = found.back().score;
  }
  return lists;
}

double Gap(const Found& a, const Found& b) {
  double gap = a.kind == b.kind ? std::abs(a.score - b.score) : HUGE_VAL;
  for (int i = 0; i < 4; ++i) {
    const double side = std::abs(a.box[i] - b.box[i]);
    gap = std::isnan(side) ? HUGE_VAL : std::max(gap, side);
  }
  return gap;
}

double Overlap(const Found& a, const Found& b) {
  const auto area = [](const Found& p, const Found& q) {
    return std::max(std::min(p.box[2], q.box[2]) - std::max(p.box[0], q.box[0]), 0.0) *
           std::max(std::min(p.box[3], q.box[3]) - std::max(p.box[1], q.box[1]), 0.0);
  };
  return area(a, b) / (area(a, a) + area(b, b) - area(a, b));
}

// Raises `worst` to the gap of the detection in `ours` that is the least well explained.
void Match(const List& ours, List theirs, int64_t row, const char* whose, Difference& worst) {
  for (const Found& one : ours.found) {
    double gap = std::max(one.score - theirs.floor, 0.0);
    Found* partner = nullptr;
    for (Found& other : theirs.found) {
      if (other.matched && Overlap(one, other) > kOverlap) gap = 0;
      if (other.matched || (partner != nullptr && Gap(one, other) >= Gap(one, *partner))) continue;
      partner = &other;
    }
    if (partner != nullptr && (Gap(one, *partner) <= gap || Overlap(one, *partner) > 0.7)) {
      gap = std::min(gap, Gap(one, *partner));
      partner->matched = true;
    }
    if (gap <= worst.largest) continue;
    worst.largest = gap;
    worst.row = row;
    worst.where = fmt::format("{} class {} with score {:.3f}", whose, one.kind, one.score);
  }
}

}  // namespace

std::optional<Difference> CompareDetections(const std::map<std::string, int>& roles,
                                            std::span<const Tensor> actual,
                                            std::span<const Tensor> expected) {
  if (!roles.contains("boxes") || !roles.contains("classes") || !roles.contains("scores")) {
    return std::nullopt;
  }
  const std::vector<List> ours = ListsOf(roles, actual);
  const std::vector<List> theirs = ListsOf(roles, expected);
  if (ours.empty() || ours.size() != theirs.size()) return std::nullopt;
  Difference worst = {"detections"};
  for (int64_t row = 0; row < std::ssize(ours); ++row) {
    Match(ours[row], theirs[row], row, "found", worst);
    Match(theirs[row], ours[row], row, "expected", worst);
  }
  return worst;
}

}  // namespace vivace::cli
