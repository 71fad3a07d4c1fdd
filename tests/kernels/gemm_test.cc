#include <bit>

#include <fmt/core.h>

#include "kernels/harness.h"
#include "kernels/matmul/batched_gemm.h"
#include "kernels/matmul/packed_matrix.h"

namespace vivace {
namespace {

double Dot(MatrixView left, MatrixView right, int64_t row, int64_t column, int64_t depth) {
  double sum = 0;
  for (int64_t k = 0; k < depth; ++k) {
    sum += double{left.data[row * left.row_stride + k * left.column_stride]} *
           right.data[k * right.row_stride + column * right.column_stride];
  }
  return sum;
}

struct Case {
  int64_t rows;
  int64_t depth;
  int64_t columns;
  Activation activation = {};
  bool bias = true;
  bool residual = false;
  bool transposed = false;
  int64_t gap = 0;  // Between rows. Holds NaN, which must be neither used nor overwritten.
  float first_input = 1;
};

class GemmTest : public KernelTest {
 protected:
  void Check(const Case& c) {
    SCOPED_TRACE(fmt::format("{} x {} x {}", c.rows, c.depth, c.columns));
    const Floats weights = Random(c.depth * c.columns, 1 / std::sqrt(c.depth + 1));
    const Floats bias = Random(c.columns);
    const Floats input = RandomRows(c.rows, c.depth, c.gap);
    const Floats residual = RandomRows(c.rows, c.columns, c.gap);
    if (input.size() > 0) input[0] = c.first_input;
    const MatrixView left = {input.data(), c.depth + c.gap};
    const MatrixView right = c.transposed ? MatrixView{weights.data(), 1, c.depth}
                                          : MatrixView{weights.data(), c.columns, 1};
    const int64_t stride = c.columns + c.gap;
    Doubles expected(residual.size(), kNan);
    for (int64_t r = 0; r < c.rows; ++r) {
      for (int64_t n = 0; n < c.columns; ++n) {
        expected[r * stride + n] =
            c.activation(Dot(left, right, r, n, c.depth) + (c.bias ? bias[n] : 0) +
                         (c.residual ? residual[r * stride + n] : 0));
      }
    }

    const PackedMatrix matrix(right, c.depth, c.columns, c.bias ? bias.data() : nullptr,
                              c.activation, isa());
    const Floats output(residual.size());
    const float* addend = c.residual ? residual.data() : nullptr;
    matrix.Multiply(c.rows, left.data, left.row_stride, output.data(), stride, addend);
    EXPECT_TRUE(Near(output, expected, 5e-6));
    // Again on three threads, and over the residual.
    matrix.Multiply(c.rows, left.data, left.row_stride, residual.data(), stride, addend, 3);
    EXPECT_TRUE(SameBits(output, residual));
  }

 private:
  Floats RandomRows(int64_t rows, int64_t columns, int64_t gap) {
    Floats values = Random(std::max<int64_t>(rows * (columns + gap) - gap, 0));
    for (int64_t i = 0; i < values.size(); ++i) {
      if (i % (columns + gap) >= columns) values[i] = std::bit_cast<float>(-1);
    }
    return values;
  }
};
ON_EVERY_ISA(GemmTest);

TEST_P(GemmTest, MatchesAPlainLoopForEveryTileShape) {
  for (int rows : {0, 1, 2, 3, 4, 5, 6, 7, 8, 11, 13}) {
    for (int columns : {1, 2, 3, 4, 5, 8, 15, 16, 17, 24, 33, 48, 63, 80, 100, 129, 250}) {
      for (int depth : {0, 1, 7, 37}) {
        Check({rows,
               depth,
               columns,
               {RandomBelow(2) ? Activation::kRelu : Activation::kLinear},
               RandomBelow(2) == 0,
               RandomBelow(2) == 0,
               RandomBelow(2) == 0,
               RandomBelow(2) * 3});
      }
    }
  }
}

TEST_P(GemmTest, MatchesAPlainLoopForTinyLayers) {
  for (int depth = 1; depth <= 9; ++depth) {
    for (int columns : {1, 2, 3, 4, 7, 8, 16}) {
      for (int rows : {1, 19}) Check({rows, depth, columns, {Activation::kRelu}});
      Check({.rows = 19, .depth = depth, .columns = columns, .bias = false, .gap = 1});
    }
  }
}

TEST_P(GemmTest, MatchesAPlainLoopAcrossCacheBlocks) {
  const Activation relu = {Activation::kRelu};
  const Activation tanh = {Activation::kTanh};
  for (const Case& c : {Case{1, 1500, 521, tanh}, Case{7, 1301, 205, relu, true, true},
                        Case{205, 130, 401, tanh, true, true, true, 5}, Case{5003, 70, 3, tanh},
                        Case{9001, 4, 2, relu}, Case{6, 2000, 7, relu, true, true}}) {
    Check(c);
  }
}

TEST_P(GemmTest, AppliesAnActivationOnlyToItsOutputs) {
  for (const Activation& activation : {Activation::Clamp(-0.1, 0.2), {Activation::kSigmoid}}) {
    for (int gap : {0, 2}) {
      Check({.rows = 9, .depth = 50, .columns = 1, .activation = activation, .gap = gap});
      Check({.rows = 9, .depth = 5, .columns = 19, .activation = activation, .gap = gap});
    }
  }
}

TEST_P(GemmTest, NanAndInfinityStayInTheirRow) {
  for (float special : {kNan, kInf}) {
    for (int columns : {1, 3, 21}) {
      Check({7, 45, columns, {Activation::kRelu}, true, false, false, 0, special});
    }
  }
}

TEST_P(GemmTest, BatchesMatchAPlainLoop) {
  using Sizes = BatchedGemm::Sizes;
  for (Sizes s : {Sizes{3, 5, 7, 19}, Sizes{2, 9, 40, 1}, Sizes{0, 2, 2, 2}, Sizes{2, 3, 0, 4},
                  Sizes{4, 33, 17, 35}, Sizes{40, 2, 64, 65}}) {
    for (int flags = 0; flags < 16; ++flags) {
      s.transpose_left = flags & 1;
      s.transpose_right = flags & 2;
      s.shared_left = flags & 4;
      s.shared_right = flags & 8;
      const Floats left = Random((s.shared_left ? 1 : s.batch) * s.rows * s.depth);
      const Floats right = Random((s.shared_right ? 1 : s.batch) * s.depth * s.columns, 0.3);
      Doubles expected;
      for (int64_t i = 0; i < s.batch; ++i) {
        const float* a = left.data() + (s.shared_left ? 0 : i) * s.rows * s.depth;
        const float* b = right.data() + (s.shared_right ? 0 : i) * s.depth * s.columns;
        for (int64_t at = 0; at < s.rows * s.columns; ++at) {
          expected.push_back(
              Dot(s.transpose_left ? MatrixView{a, 1, s.rows} : MatrixView{a, s.depth},
                  s.transpose_right ? MatrixView{b, 1, s.depth} : MatrixView{b, s.columns},
                  at / s.columns, at % s.columns, s.depth));
        }
      }
      const BatchedGemm product(s, isa());
      const Guarded<std::byte> scratch(product.ScratchBytes(2));
      const Floats output(expected.size());
      product.Run(left.data(), right.data(), output.data(), scratch.data(), 2);
      EXPECT_TRUE(Near(output, expected, 5e-6)) << s.rows << " rows, flags " << flags;
    }
  }
}

}  // namespace
}  // namespace vivace
