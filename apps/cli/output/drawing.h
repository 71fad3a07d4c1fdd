#pragma once

#include <span>
#include <string>

namespace vivace::cli {

struct Detection {
  size_t number;  // Of its class.
  std::string label;
  double score;
  // As shares of the picture's height and width.
  double top;
  double left;
  double bottom;
  double right;
};

// A PNG file of the picture at `path`, with a labelled box around each detection.
std::string DrawDetections(const std::string& path, std::span<const Detection> detections);

}  // namespace vivace::cli
