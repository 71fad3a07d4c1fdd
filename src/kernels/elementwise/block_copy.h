#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/elementwise/elementwise_loops.h"
#include "kernels/isa.h"
#include "vivace/shape.h"

namespace vivace {

// Copies a block of elements from one layout to another, as whole rows or as transposed tiles where
// the strides allow.
class BlockCopier {
 public:
  // Strides count elements. Those of the source may be negative, or 0 to repeat an element.
  template <typename T>
  struct Layout {
    T* data;
    Shape strides;
  };

  explicit BlockCopier(Isa isa = ActiveIsa());

  void Run(size_t element_size, const Shape& shape, const Layout<const std::byte>& from,
           const Layout<std::byte>& to, int threads) const;

 private:
  decltype(ElementwiseLoops::transpose) transpose_;
};

}  // namespace vivace
