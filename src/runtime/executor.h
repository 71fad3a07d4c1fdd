#pragma once

#include <array>
#include <memory>
#include <span>
#include <vector>

#include "graph/frame.h"
#include "runtime/high_water.h"
#include "runtime/program.h"

namespace vivace {

// Runs a program for one thread at a time, and owns the memory for that. It remembers how it laid
// out the last few sets of input shapes. The program and the workspace must outlive it.
class Executor final : Host, Callable {
 public:
  Executor(const Program& program, Workspace& workspace);

  // Whether a binding for the dtypes and shapes of these inputs is at hand. If so, it is made
  // current.
  bool Recall(std::span<const TensorView> inputs) {
    return Matches(*current_, inputs) || RecallAnother(inputs);
  }
  // Works out every shape and address that follows from those of the inputs, which must have the
  // graph's dtypes and fit its dims, and makes that binding current.
  void Bind(std::span<const TensorView> inputs);
  // Whether `value` is the output that this input was last updated to.
  bool UpdatesInPlace(size_t input, const TensorView& value) const;
  // Runs on inputs that the current binding is for. The results are valid until the next call.
  std::span<const TensorView> RunBound(std::span<const TensorView> inputs);

  size_t arena_bytes() const { return current_->arena_bytes; }  // What the current binding needs.
  Usage usage() const { return usage_; }  // Of the last call, with its subgraphs.

 private:
  struct Binding {
    bool valid = false;
    std::vector<TensorView> values;  // One for each place.
    Buffer numbers;                  // The values of kind kBound.
    size_t arena_bytes = 0;
    size_t need = 0;               // The bytes of its arena and inputs.
    bool brief = false;            // Whether its arena is small.
    std::vector<Buffer> separate;  // In place of the arena, with kExactMemory.
  };

  bool Matches(const Binding& binding, std::span<const TensorView> inputs) const {
    if (!binding.valid || std::ssize(inputs) != plan_.input_count) return false;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const TensorView& bound = binding.values[i];
      if (bound.dtype() != inputs[i].dtype() || bound.shape() != inputs[i].shape()) return false;
    }
    return true;
  }
  bool RecallAnother(std::span<const TensorView> inputs);
  void BindStep(const Plan::Step& step, Binding& binding);
  void LayOut(Binding& binding);
  void AllocateSeparately(Binding& binding);
  void BindLate(const Plan::Step& step, Frame& frame);
  bool Fits(const TensorView& output, const TensorView& input) const;  // In the memory of `input`.
  std::byte* Reserve(Buffer& buffer, size_t size);
  Frame FrameOf(const Plan::Step& step, Binding& binding) {
    return {binding.values.data(), step.inputs, step.outputs, workspace_, *this};
  }

  std::byte* Allocate(int value, size_t size) override;
  Callable& subgraph(int index) override;
  std::span<TensorView> arguments() override { return arguments_; }
  std::span<const TensorView> Run() override;

  const Program& program_;
  const Plan& plan_;
  Workspace& workspace_;

  std::array<Binding, 4> bindings_;
  Binding* current_ = bindings_.data();
  size_t next_replaced_ = 0;
  Buffer arena_;
  std::vector<Buffer> buffers_;
  std::vector<TensorView> results_;
  Usage usage_;
  Usage* call_usage_ = &usage_;  // That of the outermost executor.

  // While binding: for each place whether it differs from before; for each slot its size or offset.
  std::vector<uint8_t> changed_;
  std::vector<size_t> slots_;

  int running_step_ = 0;
  std::vector<std::vector<std::unique_ptr<Executor>>> subexecutors_;  // By step, made on first use.

  // If this runs a subgraph.
  const Executor* caller_ = nullptr;
  std::vector<TensorView> arguments_;
};

}  // namespace vivace
