#pragma once

#include <optional>

#include "formats/folder.h"
#include "formats/json.h"
#include "graph/module.h"

// TensorFlow.js models. A layers model becomes the Source of a Keras model, and a graph model that
// of a frozen graph.
namespace vivace::tfjs {

inline constexpr std::string_view kModelFile = "model.json";

inline bool IsModel(const Json& file) { return file.Find("modelTopology") != nullptr; }

// `around` holds the shards of its weights.
Source ReadSource(const Json& file, const std::optional<Folder>& around);

// The weights, dequantized, in the manifest's order.
std::vector<Source::Part> ReadWeights(const Json& manifest, const std::optional<Folder>& around);
Source ReadGraphModel(const Json& file, const std::vector<Source::Part>& weights);

}  // namespace vivace::tfjs
