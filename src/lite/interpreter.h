#pragma once

#include <deque>
#include <map>
#include <memory>
#include <vector>

#include "import/tflite/translate.h"
#include "lite/slot.h"
#include "runtime/stream.h"

namespace vivace::lite {

// The model has a custom op that vivace lacks, for which TensorFlow Lite has a status of its own.
class UnresolvedOp : public UnsupportedError {
 public:
  using UnsupportedError::UnsupportedError;
};

// TensorFlow Lite's way of running a model: tensors that are addressed by index, resized,
// allocated, filled and then read. It serves one thread at a time, and failures are thrown as
// Error.
//
// Inputs, outputs and variable tensors have memory of their own. The rest is the engine's business.
class Interpreter {
 public:
  struct Options {
    int threads = 1;
    bool optimize = true;
    bool preserve_all_tensors = false;  // Every op's result is then an output too.
  };
  Interpreter(std::shared_ptr<const tflite::File> file, const Options& options);

  const tflite::File& file() const { return *file_; }
  Slot* Find(int subgraph, int tensor);  // Null if there is none.
  const std::vector<int>& variables() const { return calls_.at(0).variables; }

  // These are for the main subgraph, and for those that signatures call.
  // If `strict`, only the sizes that the file leaves open may change.
  void Resize(int subgraph, int tensor, const Shape& shape, bool strict);
  void UseMemory(int tensor, const TfLiteCustomAllocation& memory);
  // Works out shapes and resets the variable tensors, unless nothing has changed.
  void Allocate(int subgraph);
  void Invoke(int subgraph);

  void ResetVariableTensors();
  void SetThreads(int threads);

 private:
  // A subgraph that can be invoked.
  struct Call {
    int function = 0;     // Its place in the engine.
    tflite::Entry entry;  // With the shapes that the engine takes. Variables are fed and fetched.
    std::vector<int> variables;
    bool allocated = false;
  };

  Call Describe(int subgraph);
  Call& CallOf(int subgraph);
  // The entries, in the engine's order, taking just the shapes that the inputs have now.
  std::vector<tflite::Entry> CurrentEntries();
  void Prepare(int subgraph, const std::vector<tflite::Entry>& entries, tflite::Translation exact);
  void Install(const std::vector<tflite::Entry>& entries, Module module);
  void ResetVariables(int subgraph);

  std::shared_ptr<const tflite::File> file_;
  Options options_;
  std::deque<std::deque<Slot>> slots_;  // By subgraph and tensor.
  std::map<int, Call> calls_;           // By subgraph.

  std::unique_ptr<Engine> engine_;
  std::unique_ptr<Stream> stream_;
  std::vector<TensorView> arguments_;
};

}  // namespace vivace::lite
