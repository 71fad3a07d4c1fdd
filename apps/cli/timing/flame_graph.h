#pragma once

#include <optional>
#include <string>
#include <vector>

namespace vivace::cli {

// A part of a model's time. It includes that of its children.
struct Flame {
  std::string name;
  double seconds = 0;
  std::optional<double> seconds_before;  // In the profile that it is compared with.
  std::vector<Flame> children;
};

// An SVG picture, with widths by time. With `compared`, red has become slower and blue faster.
std::string FlameGraph(const Flame& root, bool compared);

}  // namespace vivace::cli
