#include "kernels/matmul/packed_matrix.h"

#include <cstring>

namespace vivace {

PackedMatrix::PackedMatrix(MatrixView weights, int64_t depth, int64_t columns, const float* bias,
                           const Activation& activation, Isa isa)
    : plan_(depth, columns, isa),
      epilogue_(activation, isa),
      weights_(plan_.PackedBytes()),
      bias_(PaddedCopy(bias, columns)) {
  plan_.Pack(weights, weights_.as<float>());
}

Buffer PaddedCopy(const float* values, int64_t count) {
  if (values == nullptr || count == 0) return {};
  Buffer copy(RoundUp(count * sizeof(float), kAlignment));
  std::memset(copy.data(), 0, copy.size());
  std::memcpy(copy.data(), values, count * sizeof(float));
  return copy;
}

}  // namespace vivace
