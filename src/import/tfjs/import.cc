#include "import/tfjs/import.h"

#include "import/keras/import.h"

namespace vivace::tfjs {
namespace {

// TensorFlow.js computes its layers as the standalone Keras 2 did, whatever wrote them. It cannot
// open what Keras 3 wrote, so that keeps its own meaning.
std::string VersionOf(const Json& topology) {
  const Json& given = topology["keras_version"];
  return given.is_string() && given.AsString().starts_with("3.") ? given.AsString() : "2.2.4";
}

}  // namespace

Source ReadSource(const Json& file, const std::optional<Folder>& around) {
  const Json& topology = file.At("modelTopology");
  const std::vector<Source::Part> weights = ReadWeights(file["weightsManifest"], around);
  if (topology.Find("node")) return ReadGraphModel(file, weights);
  const Json& config = topology.Find("model_config") ? topology["model_config"] : topology;
  return ReadKerasByName("TensorFlow.js layers model", config.Dump(), VersionOf(topology), weights);
}

}  // namespace vivace::tfjs
