#pragma once

#include <string>
#include <vector>

#include "graph/graph.h"

namespace vivace {

// Ops that parse a vector of serialized tf.train.Examples or SequenceExamples. Bytes that are
// malformed, or a feature that is not as described, are an InputError that names it.

struct Feature {
  std::string name;
  DType dtype;            // float32, int64 or string.
  bool required = false;  // For a feature list: whether every example must have it.
  Shape shape;            // For a dense feature: that of its values in each example.
};

// For each feature, a tensor with a row for each example. `defaults` has an entry for each, which
// has no elements if every example must have the feature.
Values ParseDenseFeatures(Value examples, std::vector<Feature> features, const Values& defaults);

struct RaggedFeature {
  Value values;
  Value value_splits;  // Into steps.
  Value step_splits;   // Into examples.
};
// Features with any number of values, as one step for each example; or with `lists`, the feature
// lists of SequenceExamples.
std::vector<RaggedFeature> ParseRaggedFeatures(Value examples, std::vector<Feature> features,
                                               bool lists);

}  // namespace vivace
