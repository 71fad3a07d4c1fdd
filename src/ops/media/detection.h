#pragma once

#include <array>

#include "graph/graph.h"

namespace vivace {

// How an SSD detector's predictions for its anchors become a short list of boxes.
struct Detector {
  int classes = 0;                // Not counting the background.
  std::array<float, 4> scales{};  // What the offsets of y, x, height and width are divided by.
  float score_threshold = 0;      // A box goes if its score is below.
  float overlap = 0;  // A box goes if its intersection over union with a better is above.
  int most = 0;       // Boxes kept.

  // By default an anchor has the score of its best class, and takes this many rows, one for each of
  // its best classes.
  int classes_per_box = 1;
  // Or else each class is suppressed by itself, and a box takes one row.
  bool by_class = false;
  int most_per_class = 0;
};

// All are float32: `offsets` is (1, anchors, 4 or more), `scores` is (1, anchors, classes), after
// any columns for the background, and `anchors` is (anchors, 4): centre y and x, height and width.
//
// Returns boxes of shape (1, rows, 4), as (top, left, bottom, right); their classes and scores,
// each (1, rows); and the count of boxes, (1). There are most * classes_per_box rows, best first,
// and the unused ones are zeros.
Values Detect(Value offsets, Value scores, Value anchors, const Detector& detector);

}  // namespace vivace
