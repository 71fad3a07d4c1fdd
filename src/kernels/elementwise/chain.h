#pragma once

#include <cstddef>
#include <span>
#include <variant>
#include <vector>

#include "base/activation.h"
#include "kernels/elementwise/activation_loops.h"
#include "kernels/elementwise/elementwise_loops.h"
#include "kernels/elementwise/map_loops.h"
#include "kernels/isa.h"
#include "vivace/tensor.h"

namespace vivace {

// Several elementwise functions in one pass over memory. They are interpreted a tile at a time, and
// what passes between them stays in the first-level cache. All of that is float32, in which false
// and true are 0 and 1.
class ChainKernel {
 public:
  static constexpr int kMostInputs = 16;
  static constexpr int kMostLinks = 32;

  // The second operand where the first is true, or else the third.
  struct Choice {};
  struct Link {
    std::variant<Activation, MapFn, Arithmetic, Choice> function;
    // Numbers of values: first the inputs, then the result of each link. -1 for one not needed.
    int operands[3] = {-1, -1, -1};
  };

  // The result is that of the last link.
  ChainKernel(int inputs, const std::vector<Link>& links, Isa isa = ActiveIsa());

  size_t ScratchBytes(int threads) const { return threads * WorkerBytes(); }
  // Inputs are of any numeric type, and broadcast to the shape of `y`, which is float32 or bool.
  void Run(std::span<const TensorView* const> inputs, const TensorView& y, std::byte* scratch,
           int threads) const;

 private:
  struct Instruction {
    Link link;
    int tile;  // The one that takes its result.
    ActivationLoop activate = nullptr;
    MapLoops::Map map = nullptr;
    ElementwiseLoops::Binary binary = nullptr;
  };

  size_t WorkerBytes() const;
  // The short way for a small result, if each input is as large or a single element.
  bool RunOneTile(std::span<const TensorView* const> inputs, const TensorView& y,
                  float* tiles) const;
  // `values` has the inputs' tiles, and room for the links'. The last result goes to `y`, if given.
  const float* Interpret(const float** values, int64_t count, float* tiles, float* y) const;

  const ElementwiseLoops* loops_;
  int inputs_;
  int tiles_;
  std::vector<Instruction> instructions_;
};

}  // namespace vivace
