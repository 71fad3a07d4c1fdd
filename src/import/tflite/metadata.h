#pragma once

#include <map>
#include <string>
#include <vector>

#include "import/tflite/file.h"

namespace vivace::tflite {

// What a file says of its outputs. A model runs without this, so if it is damaged it is left out.

// The names of the classes, from the first list of labels that an output has.
std::vector<std::string> ReadLabels(const File& file);

// For a detector: the places of "boxes", "classes", "scores" and "count" among the outputs of the
// main subgraph. They are told by the op that computes them, or else by their names in the
// metadata. Empty for any other model.
std::map<std::string, int> DetectorOutputs(const File& file);

// See Inspector::OutputSteps.
std::vector<double> OutputSteps(const File& file, const SignatureDef& signature);

}  // namespace vivace::tflite
