#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "kernels/elementwise/activator.h"

namespace vivace {

// Weights of shape [depth, columns], packed in some storage format for the running CPU. Neither
// size is 0. Immutable, so threads and layers may share one.
class StoredMatrix {
 public:
  // y = activation(x * weights + bias + residual), from dense [rows, depth] to [rows, columns].
  struct Product {
    int64_t rows;
    const float* x;
    const float* bias;      // Optional. See PaddedCopy.
    const float* residual;  // Optional.
    float* y;
    const Epilogue& epilogue;
  };

  StoredMatrix(int64_t depth, int64_t columns) : depth_(depth), columns_(columns) {}
  virtual ~StoredMatrix() = default;

  virtual std::string_view name() const = 0;
  virtual size_t ScratchBytes(int threads) const = 0;
  // `scratch` is aligned to kAlignment.
  virtual void Multiply(const Product& product, std::byte* scratch, int threads) const = 0;
  // Writes the values that it holds. Packing those in the same format gives the same matrix.
  virtual void Unpack(float* to, int64_t row_stride, int64_t column_stride) const = 0;

 protected:
  // Unpacks with `at(k, column)`, in blocks that suit either order in memory.
  template <typename At>
  void UnpackWith(float* to, int64_t row_stride, int64_t column_stride, const At& at) const {
    constexpr int64_t kBlock = 64;
    for (int64_t first = 0; first < depth_; first += kBlock) {
      for (int64_t column = 0; column < columns_; ++column) {
        for (int64_t k = first; k < std::min(first + kBlock, depth_); ++k) {
          to[k * row_stride + column * column_stride] = at(k, column);
        }
      }
    }
  }

  int64_t depth_;
  int64_t columns_;
};

}  // namespace vivace
