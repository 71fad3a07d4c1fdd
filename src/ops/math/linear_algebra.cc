#include "ops/math/linear_algebra.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "ops/common.h"
#include "ops/math/unary.h"
#include "vivace/watch.h"

namespace vivace {
namespace {

struct Matrix {
  double* Row(int64_t row) const { return elements + row * width; }
  void SwapRows(int64_t a, int64_t b) const { std::swap_ranges(Row(a), Row(a + 1), Row(b)); }
  void SubtractRow(int64_t row, double factor, int64_t from) const {
    for (int64_t i = 0; i < width; ++i) Row(from)[i] -= factor * Row(row)[i];
  }

  double* elements;
  int64_t width;
};

// Makes `square` upper triangular by Gauss's elimination, and does the same to the rows of `right`.
// Returns -1 if it swapped rows an odd number of times, 0 if the matrix is singular, and else 1.
int Eliminate(const Matrix& square, const Matrix& right) {
  int sign = 1;
  for (int64_t k = 0; k < square.width; ++k) {
    Watch::Check();
    int64_t pivot = k;
    for (int64_t row = k + 1; row < square.width; ++row) {
      if (std::abs(square.Row(row)[k]) > std::abs(square.Row(pivot)[k])) pivot = row;
    }
    if (square.Row(pivot)[k] == 0) return 0;
    if (pivot != k) {
      square.SwapRows(k, pivot);
      right.SwapRows(k, pivot);
      sign = -sign;
    }
    for (int64_t row = k + 1; row < square.width; ++row) {
      const double factor = square.Row(row)[k] / square.Row(k)[k];
      if (factor == 0) continue;
      square.SubtractRow(k, factor, row);
      right.SubtractRow(k, factor, row);
    }
  }
  return sign;
}

Dims SquareDims(const Inference& shapes) {
  const Dims dims = shapes.dims(0);
  if (dims.size() < 2 || Differ(dims.back(), dims[dims.size() - 2])) {
    Fail<InputError>("shape {} is not that of square matrices", dims);
  }
  return dims;
}

// Calls `visit` with the number of each matrix of input 0, and a copy of it.
template <typename F>
void ForEachMatrix(Frame& frame, F visit) {
  const TensorView& x = frame.input(0);
  const int64_t size = x.dim(-1) * x.dim(-1);
  const Matrix copy = {frame.Scratch<double>(size), x.dim(-1)};
  const int64_t count = frame.output().size() > 0 ? SizeBetween(x.shape(), 0, x.rank() - 2) : 0;
  for (int64_t i = 0; i < count; ++i) {
    std::copy_n(x.data<double>() + i * size, size, copy.elements);
    visit(i, copy);
  }
}

struct SolveOp {
  static constexpr OpTraits kTraits = {.name = "Solve"};

  static void Infer(Inference& shapes) {
    Dims dims = SquareDims(shapes);
    dims.back() = Dim();
    shapes.Set(0, shapes.Expect(1, dims, "the right-hand side"));
  }

  static void Evaluate(Frame& frame) {
    Convert(frame.input(1), frame.output());
    const int64_t width = frame.output().dim(-1);
    ForEachMatrix(frame, [&](int64_t i, const Matrix& square) {
      const Matrix x = {frame.out<double>() + i * square.width * width, width};
      if (Eliminate(square, x) == 0) Fail<InputError>("a matrix is not invertible");
      for (int64_t k = square.width - 1; k >= 0; --k) {
        for (int64_t column = 0; column < width; ++column) x.Row(k)[column] /= square.Row(k)[k];
        for (int64_t row = 0; row < k; ++row) x.SubtractRow(k, square.Row(row)[k], row);
      }
    });
  }
};

struct LogDeterminantOp {
  static constexpr OpTraits kTraits = {.name = "LogDeterminant"};

  static void Infer(Inference& shapes) {
    const Dims dims = SquareDims(shapes);
    for (const int output : {0, 1}) shapes.Set(output, dims.Sub(0, dims.size() - 2));
  }

  static void Evaluate(Frame& frame) {
    ForEachMatrix(frame, [&](int64_t i, const Matrix& square) {
      double sign = Eliminate(square, {nullptr, 0});
      double log = 0;
      for (int64_t k = 0; k < square.width; ++k) {
        if (square.Row(k)[k] < 0) sign = -sign;
        log += std::log(std::abs(square.Row(k)[k]));
      }
      frame.out<double>(0)[i] = sign;
      frame.out<double>(1)[i] = log;
    });
  }
};

struct CholeskyOp {
  static constexpr OpTraits kTraits = {.name = "Cholesky"};

  static void Infer(Inference& shapes) { shapes.Set(0, SquareDims(shapes)); }

  static void Evaluate(Frame& frame) {
    ForEachMatrix(frame, [&](int64_t i, const Matrix& square) {
      const bool definite = Factor(square);
      double* out = frame.out<double>() + i * square.width * square.width;
      for (int64_t row = 0; row < square.width; ++row) {
        for (int64_t k = 0; k < square.width; ++k) {
          const double factor =
              definite ? square.Row(row)[k] : std::numeric_limits<double>::quiet_NaN();
          *out++ = k <= row ? factor : 0;
        }
      }
    });
  }

  static bool Factor(const Matrix& square) {
    for (int64_t row = 0; row < square.width; ++row) {
      Watch::Check();
      for (int64_t k = 0; k <= row; ++k) {
        double rest = square.Row(row)[k];
        for (int64_t j = 0; j < k; ++j) rest -= square.Row(row)[j] * square.Row(k)[j];
        if (k == row && rest <= 0) return false;
        square.Row(row)[k] = k == row ? std::sqrt(rest) : rest / square.Row(k)[k];
      }
    }
    return true;
  }
};

Value Doubles(Value x) { return Cast(WidenedFloat(x), DType::kFloat64); }

}  // namespace

Value Solve(Value matrix, Value right) {
  RequireSameDType(matrix, right);
  return Cast(Emit(SolveOp{}, {Doubles(matrix), Doubles(right)}, DType::kFloat64), matrix.dtype());
}

LogDeterminant LogDeterminantOf(Value matrix) {
  const Values parts =
      EmitMany(LogDeterminantOp{}, {Doubles(matrix)}, {DType::kFloat64, DType::kFloat64});
  return {Cast(parts[0], matrix.dtype()), Cast(parts[1], matrix.dtype())};
}

Value Cholesky(Value matrix) {
  return Cast(Emit(CholeskyOp{}, {Doubles(matrix)}, DType::kFloat64), matrix.dtype());
}

}  // namespace vivace
