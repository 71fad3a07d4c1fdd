#pragma once

#include "graph/graph.h"

namespace vivace {

// Non-maximum suppression, as in TensorFlow. A box is two opposite corners: (y, x, y, x).

// Each is a scalar.
struct Suppression {
  Value most;             // How many boxes to keep, at most.
  Value overlap;          // A box goes if its intersection over union with a better one is above.
  Value score_threshold;  // A box goes unless its score is above. Null for no threshold.
  Value sigma;            // If positive, overlap lowers a score instead: soft suppression. Or null.
};

struct KeptBoxes {
  Value indices;  // int32, best first. Of equal scores the earlier box comes first.
  Value scores;   // float32.
};
// `boxes` is (count, 4), and `scores` is (count). With `strict`, as in TensorFlow Lite, a box also
// goes if its overlap is just at the limit, and the limit holds in soft suppression too.
KeptBoxes NonMaxSuppression(Value boxes, Value scores, const Suppression& suppression,
                            bool strict = false);

// Each is padded with zeros to `total` for each picture.
struct Detections {
  Value boxes;    // (batch, total, 4)
  Value scores;   // (batch, total)
  Value classes;  // (batch, total), as floats.
  Value counts;   // (batch), int32.
};
// Suppresses within each class, and keeps the `total` best of all classes. `boxes` is
// (batch, count, 1 or classes, 4), and `scores` is (batch, count, classes).
Detections SuppressByClass(Value boxes, Value scores, const Suppression& per_class, Value total);

}  // namespace vivace
