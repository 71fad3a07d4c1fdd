#pragma once

#include <memory>
#include <string_view>

#include "graph/frame.h"
#include "graph/graph.h"
#include "kernels/matmul/gemm_loops.h"
#include "runtime/packings.h"

namespace vivace {

// How one node runs, chosen at load. Immutable, so threads share it. Run allocates nothing but
// through the frame.
class Kernel {
 public:
  virtual ~Kernel() = default;
  virtual std::string_view name() const = 0;
  virtual void Run(Frame& frame) const = 0;
};

// The constant inputs of the node whose kernel is being made.
class Constants {
 public:
  // The value of a constant input, or an empty tensor with no data if it is left out. The kernel
  // makes its own copy: in a frame, an input that was taken has its shape and perhaps no data.
  virtual Tensor Take(int input) = 0;

  // The same for float weights, as a matrix whose columns are their last axis. If the file has that
  // axis first, this is a view of them as they lie.
  struct Matrix {
    Tensor owner;
    MatrixView view;
  };
  virtual Matrix TakeMatrix(int input) = 0;

  // For a kernel that gets an input from packings(), rather than taking it.
  virtual void Skip(int input) = 0;
  virtual Packings& packings() = 0;

 protected:
  ~Constants() = default;
};

// Makes a kernel for the node, or returns null, having taken nothing, if it has none that fits.
using KernelMaker = std::unique_ptr<Kernel> (*)(const Node& node, Constants& constants);

// The first kernel that fits the node, or else its reference loop.
std::unique_ptr<Kernel> ChooseKernel(const Node& node, Constants& constants);

// For makers: whether an input is left out or constant; whether the node computes in float32.
inline bool IsFixed(Value input) { return !input || (input.is_constant() && input.shape()); }
inline bool MakesFloats(const Node& node) { return node.output().dtype() == DType::kFloat32; }

}  // namespace vivace
