#include "kernels/elementwise/elementwise.h"

#include <algorithm>
#include <numeric>

#include "base/memory.h"
#include "kernels/dispatch.h"
#include "kernels/split.h"

namespace vivace {
namespace {

constexpr int64_t kLineFloats = kAlignment / sizeof(float);

// Starting a row costs as much as several vectors.
constexpr int64_t kShortRow = 48;
constexpr int64_t kLongRow = 192;
constexpr int64_t kManyRows = 128;

// Whether a view's elements are evenly spaced, so that it can be taken as one long row.
bool IsFlat(const MatrixView& view, int64_t columns) {
  return view.row_stride == view.column_stride * columns;
}

bool IsOneRow(const MatrixView& view) { return view.row_stride == 0 && view.column_stride == 1; }

MatrixView From(MatrixView view, int64_t row, int64_t column) {
  view.data += row * view.row_stride + column * view.column_stride;
  return view;
}

std::vector<float> Repeated(const float* values, int64_t count, float otherwise) {
  std::vector<float> repeated(count < 4 * kLineFloats ? std::lcm(count, kLineFloats) : count);
  for (size_t i = 0; i < repeated.size(); ++i) repeated[i] = values ? values[i % count] : otherwise;
  return repeated;
}

}  // namespace

BinaryKernel::BinaryKernel(Arithmetic op, const Activation& activation, Isa isa)
    : loop_(LoopsFor<ElementwiseLoops>(isa).binary_for(op)), epilogue_(activation, isa) {}

void BinaryKernel::Run(MatrixView a, MatrixView b, int64_t rows, int64_t columns, float* y,
                       int threads) const {
  const auto run = [&](int64_t row, int64_t height, int64_t column, int64_t width) {
    float* output = y + row * columns + column;
    loop_(From(a, row, column), From(b, row, column), height, width, epilogue_.low(),
          epilogue_.high(), output);
    epilogue_.Finish(output, height * width);
  };
  if (columns == 1) {
    for (MatrixView* view : {&a, &b}) view->column_stride = view->row_stride != 0;
  }
  if (rows == 1 || (IsFlat(a, columns) && IsFlat(b, columns))) {
    ForEachPiece(rows * columns, 1, threads,
                 [&](int64_t first, int64_t count) { run(0, 1, first, count); });
  } else if (columns <= kShortRow && rows >= kManyRows &&
             ((IsFlat(a, columns) && IsOneRow(b)) || (IsFlat(b, columns) && IsOneRow(a)))) {
    // Repeating the one row makes the rows of the other long, and a whole number of vectors.
    MatrixView& row = IsOneRow(b) ? b : a;
    MatrixView& flat = IsOneRow(b) ? a : b;
    const int64_t unit = std::lcm(columns, kLineFloats);
    const int64_t period = DivideRoundingUp(kLongRow, unit) * unit;
    alignas(kAlignment) float repeated[kShortRow * kLineFloats];
    for (int64_t i = 0; i < period; i += columns) std::copy_n(row.data, columns, repeated + i);
    row.data = repeated;
    flat.row_stride = flat.column_stride * period;
    const int64_t total = rows * columns;
    columns = period;
    ForEachPiece(total / period, period, threads,
                 [&](int64_t first, int64_t count) { run(first, count, 0, period); });
    if (total % period > 0) run(total / period, 1, 0, total % period);
  } else {
    ForEachPiece(rows, columns, threads,
                 [&](int64_t first, int64_t count) { run(first, count, 0, columns); });
  }
}

// Adding -0 changes nothing, not even the sign of a zero.
ScaleShift::ScaleShift(const float* scale, const float* shift, int64_t channels,
                       const Activation& activation, Isa isa)
    : loops_(&LoopsFor<ElementwiseLoops>(isa)),
      epilogue_(activation, isa),
      channels_(channels),
      scale_(Repeated(scale, channels, 1)),
      shift_(Repeated(shift, channels, -0.0f)) {}

void ScaleShift::Run(const float* x, int64_t rows, float* y, int threads) const {
  ForEachPiece(rows, channels_, threads, [&](int64_t first, int64_t count) {
    const int64_t at = first * channels_;
    loops_->scale_shift(x + at, count * channels_, scale_.data(), shift_.data(), std::ssize(scale_),
                        epilogue_.low(), epilogue_.high(), y + at);
    epilogue_.Finish(y + at, count * channels_);
  });
}

Narrower::Narrower(Isa isa) : loop_(LoopsFor<ElementwiseLoops>(isa).narrow) {}

Transposer::Transposer(Isa isa) : loop_(LoopsFor<ElementwiseLoops>(isa).transpose) {}

void Transposer::Run(const void* x, int64_t batch, int64_t rows, int64_t columns, void* y,
                     int threads) const {
  // Bands of rows that fill whole cache lines of the output.
  constexpr int64_t kBand = 2 * kLineFloats;
  const int64_t bands = DivideRoundingUp(rows, kBand);
  ForEachPiece(
      batch * bands, std::min(rows, kBand) * columns, threads, [&](int64_t first, int64_t count) {
        for (int64_t i = first; i < first + count; ++i) {
          const int64_t start = i / bands * rows * columns;
          const int64_t row = i % bands * kBand;
          loop_(static_cast<const float*>(x) + start + row * columns, columns,
                std::min(kBand, rows - row), columns, static_cast<float*>(y) + start + row, rows);
        }
      });
}

}  // namespace vivace
