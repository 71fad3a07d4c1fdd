#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "base/process.h"
#include "base/streams.h"
#include "formats/json.h"
#include "subject.h"

namespace vivace::cli {

// The same model in another Python's TensorFlow, Keras or LiteRT, running peer.py. What goes wrong
// there is thrown as an Error that names that Python.
class Peer {
 public:
  Peer(std::string python, const ModelOptions& options, const Subject& subject);

  const std::string& name() const { return loaded_.At("name").AsString(); }  // "TensorFlow 2.15.0"
  const Json& libraries() const { return loaded_.At("libraries"); }          // Versions, by name.
  double load_seconds() const { return loaded_.At("seconds").AsDouble(); }
  bool is_threadsafe() const { return loaded_.At("threadsafe").AsBool(); }

  // Sets the inputs of the calls that follow. Returns the names of the ways to call the model.
  std::vector<std::string> SetInputs(std::span<const Tensor> inputs);
  // Calls the model once, and returns how long that took.
  double Run();
  std::vector<Tensor> ReadOutputs() const;  // Those of the last Run.
  // For a Keras model: each layer's name and first output, in the order in which they run.
  std::vector<std::pair<std::string, Tensor>> RunLayers();

  // One timed round, in the form of a saved result.
  Json Measure(const std::string& method, double seconds, int callers);
  int64_t PeakMemory();

 private:
  Json Ask(const char* request, Json::Object arguments);

  std::string python_;
  TemporaryDirectory directory_;
  ChildProcess process_;
  Json loaded_;
};

}  // namespace vivace::cli
