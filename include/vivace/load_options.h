#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace vivace {

class CustomLayers;

struct LoadOptions {
  // The path of the weights that go with a Keras architecture in JSON.
  std::string weights;
  // The nodes to fetch from a frozen graph. By default, those that nothing consumes.
  std::vector<std::string> outputs;
  // The most threads that one call may use. 0 stands for VIVACE_THREADS, or else every usable CPU.
  int threads = 0;
  // If false, the model runs on the plain reference loops alone: slowly, as a second opinion.
  bool optimize = true;
  // Whether large weights may stay mapped from the file, which must then not change.
  bool mmap = false;
  // Whether a SavedModel takes inputs of any shapes that its graph can compute, as TensorFlow lets
  // it, and not only those that it declares. Such a model may be slower, and cannot have state.
  bool any_shapes = false;
  // How to build Keras layers whose code is not in the file. The Python package makes these.
  std::shared_ptr<const CustomLayers> custom_layers;

  // Narrows large float32 weights to "float16", "bfloat16", "int8" or "int4", which changes the
  // answers. Empty keeps the precision that the model was saved with.
  std::string precision;
  // Makes a random model give the same answers to the same sequence of calls. Without one, each
  // load and each forked child draws afresh.
  std::optional<uint64_t> seed;
  // The nodes to feed in a frozen graph, which cuts off their producers. By default, placeholders.
  std::vector<std::string> inputs;
};

}  // namespace vivace
