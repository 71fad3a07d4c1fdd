#pragma once

#include <cstddef>
#include <span>

#include "base/memory.h"
#include "base/text_pool.h"
#include "graph/op.h"
#include "graph/randomness.h"
#include "graph/state.h"
#include "vivace/tensor.h"

namespace vivace {

// What all the steps of one call share.
struct Workspace {
  Buffer scratch;
  TextPool text;
  State state;
  Randomness randomness;
  int threads = 1;
};

// A subgraph that is ready to run: fill in its arguments, then call Run.
class Callable {
 public:
  virtual std::span<TensorView> arguments() = 0;
  // The results are valid until the next Run, and may share memory with the arguments.
  virtual std::span<const TensorView> Run() = 0;

 protected:
  ~Callable() = default;
};

// Whoever runs a node: the reference interpreter, or the planned runtime.
class Host {
 public:
  // Memory for a value of the running node. Asking again for as many bytes gives the same memory.
  virtual std::byte* Allocate(int value, size_t size) = 0;
  virtual Callable& subgraph(int index) = 0;

 protected:
  ~Host() = default;
};

// The tensors of one node during one call: all that a reference loop or a kernel sees. The outputs
// come shaped and allocated, unless the op is sized by data, and never overlap the inputs, unless
// it updates its input. The shapes have passed the op's shape rule.
class Frame {
 public:
  // `inputs` and `outputs` are places in `values`, or -1 for an input that is left out.
  Frame(TensorView* values, std::span<const int> inputs, std::span<const int> outputs,
        Workspace& workspace, Host& host)
      : values_(values), inputs_(inputs), outputs_(outputs), workspace_(workspace), host_(host) {}

  int input_count() const { return static_cast<int>(inputs_.size()); }
  int output_count() const { return static_cast<int>(outputs_.size()); }
  bool has_input(int i) const { return i < input_count() && inputs_[i] >= 0; }
  const TensorView& input(int i) const { return values_[inputs_[i]]; }
  const TensorView& output(int i = 0) const { return values_[outputs_[i]]; }

  // The elements of an input, or null if it is left out; and those of an output.
  template <typename T>
  const T* in(int i) const {
    return has_input(i) ? input(i).data<T>() : nullptr;
  }
  template <typename T>
  T* out(int i = 0) const {
    return output(i).data<T>();
  }

  // For an op that is sized by data: gives an output its shape and memory.
  const TensorView& Allocate(int output, const Shape& shape);
  // Or makes it memory that lasts, and that no later step may write over.
  void Lend(int output, const TensorView& value) { values_[outputs_[output]] = value; }

  // Uninitialised memory, aligned to kAlignment. Valid until the next call of this, or of a
  // subgraph.
  template <typename T = std::byte>
  T* Scratch(size_t count) {
    const size_t size = count > SIZE_MAX / sizeof(T) ? SIZE_MAX : count * sizeof(T);
    return reinterpret_cast<T*>(workspace_.scratch.Reserve(size));
  }
  // For the bytes of new strings. An output string may also be a view of an input's, or the op's.
  TextPool& text() { return workspace_.text; }
  State& state() { return workspace_.state; }
  Randomness& randomness() { return workspace_.randomness; }
  int threads() const { return workspace_.threads; }
  Callable& subgraph(int index) { return host_.subgraph(index); }

  // For an op that is made of others: a frame for one of those, over other tensors.
  Frame Part(TensorView* values, std::span<const int> inputs, std::span<const int> outputs,
             UndoLog* log = nullptr) {
    Frame part(values, inputs, outputs, workspace_, host_);
    part.log_ = log;
    return part;
  }
  // Set if an op that updates its input is doing so to a variable: it saves what it writes over.
  UndoLog* log() const { return log_; }

  // For hosts: runs the op's shape rule, and shapes the outputs unless they are sized by data.
  void InferShapes(const Op& op);

 private:
  TensorView* values_;
  std::span<const int> inputs_;
  std::span<const int> outputs_;
  Workspace& workspace_;
  Host& host_;
  UndoLog* log_ = nullptr;
};

// The elements of an integer scalar or vector.
Dims ContentsOf(const TensorView& tensor);

}  // namespace vivace
