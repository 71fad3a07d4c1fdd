#pragma once

#include "graph/graph.h"

namespace vivace {

struct BeamSearchOptions {
  int64_t width = 1;            // How many prefixes are kept at each step.
  int64_t paths = 1;            // How many of those are given in the end, the likeliest first.
  bool merge_repeated = false;  // Whether a label that repeats in a result is given only once.
};

struct LikeliestPaths {
  Value labels;             // int64 (paths, batch, steps), padded with zeros.
  Value lengths;            // int64 (paths, batch).
  Value log_probabilities;  // (batch, paths).
};

// Decodes the output of a network that was trained with CTC. `logits` is (batch, steps, classes),
// where the last class is the blank, and `lengths` says how many steps of each row count.
LikeliestPaths SearchBeam(Value logits, Value lengths, const BeamSearchOptions& options);

}  // namespace vivace
