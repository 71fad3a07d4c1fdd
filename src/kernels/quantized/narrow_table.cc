#include "kernels/quantized/narrow_table.h"

#include <algorithm>
#include <vector>

#include "base/convert.h"
#include "kernels/quantized/bytes.h"
#include "kernels/quantized/dynamic_loops.h"
#include "kernels/split.h"

namespace vivace {

NarrowTable::NarrowTable(const float* table, int64_t rows, int64_t width, Precision precision,
                         int threads, Isa isa)
    : dtype_(precision == Precision::kFloat16    ? DType::kFloat16
             : precision == Precision::kBFloat16 ? DType::kBFloat16
                                                 : DType::kInt8),
      width_(width),
      values_(rows * width * SizeOf(dtype_)),
      scales_(dtype_ == DType::kInt8 ? rows * sizeof(float) : 0) {
  ForEachPiece(rows, width, threads, [&](int64_t first, int64_t count) {
    if (dtype_ != DType::kInt8) {
      return Convert({DType::kFloat32, {count * width}, table + first * width},
                     {dtype_, {count * width}, values_.as<uint16_t>() + first * width});
    }
    std::vector<int16_t> rounded(RoundUp(width, kNibbleBlock));
    for (int64_t row = first; row < first + count; ++row) {
      scales_.as<float>()[row] =
          ByteLoopsFor<DynamicLoops>(isa).round_weights(table + row * width, width, rounded.data());
      std::copy_n(rounded.begin(), width, values_.as<int8_t>() + row * width);
    }
  });
}

void NarrowTable::ReadRow(int64_t row, float* to) const {
  Convert({dtype_, {width_}, values_.data() + row * width_ * SizeOf(dtype_)},
          {DType::kFloat32, {width_}, to});
  if (dtype_ != DType::kInt8) return;
  const float scale = scales_.as<float>()[row];
  for (int64_t i = 0; i < width_; ++i) to[i] *= scale;
}

}  // namespace vivace
