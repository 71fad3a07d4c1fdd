#include "kernels/matmul/float_matrix.h"

#include <algorithm>
#include <bit>

#include "kernels/dispatch.h"
#include "kernels/split.h"

namespace vivace {

FloatMatrix::FloatMatrix(MatrixView weights, int64_t depth, int64_t columns, int threads,
                         FunctionRef<void(std::span<const float>)> used, Isa isa)
    : StoredMatrix(depth, columns),
      loops_(&LoopsFor<GemmLoops>(isa)),
      plan_(depth, columns, GemmPlan::kStrips, isa),
      weights_(plan_.PackedBytes()) {
  constexpr int64_t kBandFloats = 8 << 20;
  const int64_t lanes = loops_->lanes;
  const auto pack = [&](Interval down, Interval across) {
    const double work = static_cast<double>(down.size() * across.size()) * kWorkPerElement;
    ForEachShare(across.size(), 4 * lanes, work, threads, [&](Interval part, int /*worker*/) {
      const int64_t column = across.first + part.first;
      MatrixView from = weights;
      from.data += down.first * from.row_stride + column * from.column_stride;
      loops_->pack_strips(
          from, down.size(), part.size(),
          weights_.as<float>() + column / lanes * plan_.weight_stride() + down.first * lanes,
          plan_.weight_stride());
    });
  };
  const bool by_rows = weights.column_stride == 1;
  const int64_t lines = by_rows ? depth : columns;
  const int64_t length = by_rows ? columns : depth;
  const int64_t band = RoundUp(DivideRoundingUp(kBandFloats, length), lanes);
  for (int64_t line = 0; line < lines; line += band) {
    const Interval some = {line, std::min(line + band, lines)};
    by_rows ? pack(some, {0, columns}) : pack({0, depth}, some);
    used({weights.data + line * length, static_cast<size_t>(some.size() * length)});
  }
}

void FloatMatrix::Multiply(const Product& product, std::byte* /*scratch*/, int threads) const {
  plan_.Run({.rows = product.rows,
             .depth = depth_,
             .columns = columns_,
             .input = product.x,
             .input_stride = depth_,
             .weights = weights_.as<float>(),
             .weight_stride = plan_.weight_stride(),
             .bias = product.bias,
             .addend = product.residual,
             .output = product.y,
             .output_stride = columns_,
             .low = product.epilogue.low(),
             .high = product.epilogue.high()},
            product.epilogue, threads);
}

void FloatMatrix::Unpack(float* to, int64_t row_stride, int64_t column_stride) const {
  const int shift = std::countr_zero(static_cast<unsigned>(loops_->lanes));
  UnpackWith(to, row_stride, column_stride, [&](int64_t k, int64_t column) {
    const int64_t strip = column >> shift;
    return weights_.as<float>()[strip * plan_.weight_stride() + ((k - strip) << shift) + column];
  });
}

}  // namespace vivace
