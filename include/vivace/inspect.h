#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "vivace/export.h"
#include "vivace/model.h"

namespace vivace {

// The instruction set that kernels use: "baseline", "avx2", "avx512" or "neon".
VIVACE_API std::string_view InstructionSet();

// One kernel call of a model. The names of ops and kernels are for people, and may change.
struct Step {
  std::string layer;  // The model's own name for it. Fused layers are joined by " + ".
  std::string op;
  std::string kernel;  // "reference" is the op's plain loop.
  int depth = 0;       // The steps of a loop or a branch follow it, one deeper.

  // From a profile: means for one call of the model. The time includes that of deeper steps.
  double seconds = 0;
  double multiply_adds = 0;  // Those that define a product, convolution or recurrent layer.
};

// How the rows of a batch may be cut into several calls.
struct Batching {
  bool independent = false;  // Any cut gives the same answers.
  // If not: the cut that the format's own runtime makes. 0 if it runs a batch whole.
  int64_t customary_rows = 0;
};

// What a model is made of, and where its time goes. Thread-safe, and keeps the model alive.
// `signature` is a place in Model::signatures(); any other number throws InputError.
class VIVACE_API Inspector {
 public:
  explicit Inspector(const Model& model) : engine_(model.engine_) {}

  const std::string& format() const;  // Such as "Keras HDF5".
  const std::string& writer() const;  // Such as "Keras 2.15.0". Empty if the file does not say.
  // Which runtime the file is for: "keras", "tensorflow" or "tflite".
  std::string family() const;
  int threads() const;
  std::span<const LayerSummary> layers() const;
  std::span<const std::string> labels() const;  // The names of classes, if the file has them.
  // For a .tflite detector: the places of "boxes", "classes", "scores" and "count" among the
  // outputs. Otherwise empty.
  std::map<std::string, int> DetectorOutputs() const;
  // For a SavedModel: the encoded MetaGraphDef that was loaded. Otherwise empty.
  std::string MetaGraph() const;

  // Whether the model knows its inputs by name alone, as when they were a dict. Their order in the
  // signature is then vivace's own, so match data to them by name.
  bool needs_input_names(int signature = 0) const;

  // Empty, unless the model is a .tflite file that computes on quantized numbers. Then, for each
  // output, the step between its values: its own scale, or that of the tensor that it is
  // dequantized from. 0 for one that is computed in floats or is a label.
  std::vector<double> OutputSteps(int signature = 0) const;

  Batching batching(int signature = 0) const;

  // Whether it draws random numbers, so that the same inputs may give other answers.
  bool is_random(int signature = 0) const;

  // Whether a call can leave something behind for the next. Such calls take turns.
  bool has_state() const;
  // Whether the work of a call follows from the sizes of its inputs. It does not if there is a
  // loop, a branch, or a shape that depends on data.
  bool HasFixedCost(int signature = 0) const;

  // In the order in which they run. Empty if the signature is refused or the model not optimized.
  std::vector<Step> Steps(int signature = 0) const;

  // The steps, timed over repeated calls for about `seconds`. It works on a copy of the model's
  // kernels, so other calls are not slowed and their state is not touched.
  std::vector<Step> Profile(std::span<const TensorView> inputs, double seconds = 0.5,
                            int signature = 0) const;

 private:
  std::shared_ptr<Engine> engine_;
};

}  // namespace vivace
