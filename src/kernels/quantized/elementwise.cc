#include "kernels/quantized/elementwise.h"

#include "base/function_ref.h"
#include "base/memory.h"
#include "kernels/split.h"

namespace vivace {
namespace {

// An element costs each of these loops about one vector instruction.
template <typename Run>
void ForEachPart(int64_t items, int64_t elements_each, int threads, const Run& run) {
  const double work = static_cast<double>(items) * elements_each * kWorkPerInstruction;
  ForEachShare(items, elements_each == 1 ? kAlignment : 1, work, threads,
               [&](Interval part, int) { run(part.first, part.size()); });
}

// Covers the output with runs of windows that have one shape.
void ForEachWindows(const Geometry& geometry, int64_t channels, const uint8_t* x, uint8_t* y,
                    int threads, FunctionRef<void(const ByteWindows&)> visit) {
  const SlidingAxis& height = geometry.height;
  const SlidingAxis& width = geometry.width;
  const Interval interior = width.Interior();
  const int64_t line_work = DivideRoundingUp<int64_t>(width.output * channels * geometry.taps(), 4);
  ForEachPart(geometry.output_lines(), line_work, threads, [&](int64_t first, int64_t count) {
    for (int64_t line = first; line < first + count; ++line) {
      const Interval rows = height.TapsInside(line % height.output);
      const int64_t top =
          line / height.output * height.input + height.InputAt(line % height.output, rows.first);
      for (int64_t pixel = 0; pixel < width.output;) {
        const Interval columns = width.TapsInside(pixel);
        const int64_t alike = interior.Contains(pixel) ? interior.end - pixel : 1;
        visit({.x = x + (top * width.input + width.InputAt(pixel, columns.first)) * channels,
               .count = alike,
               .step = width.stride * channels,
               .rows = rows.size(),
               .row_stride = width.input * channels,
               .columns = columns.size(),
               .channels = channels,
               .y = y + (line * width.output + pixel) * channels});
        pixel += alike;
      }
    }
  });
}

}  // namespace

ByteKernels::ByteKernels(Isa isa) : loops_(&ByteLoopsFor<ByteElementwiseLoops>(isa)) {}

void ByteKernels::Quantize(const float* x, int64_t count, float scale, ByteCoding coding,
                           uint8_t* y, int threads) const {
  ForEachPart(count, 1, threads, [&](int64_t first, int64_t some) {
    loops_->quantize(x + first, some, scale, coding, y + first);
  });
}

void ByteKernels::Dequantize(const uint8_t* x, int64_t count, float scale, ByteCoding coding,
                             float* y, int threads) const {
  ForEachPart(count, 1, threads, [&](int64_t first, int64_t some) {
    loops_->dequantize(x + first, some, scale, coding, y + first);
  });
}

void ByteKernels::LookUp(const uint8_t* x, int64_t count, const uint8_t* table, uint8_t* y,
                         int threads) const {
  ForEachPart(count, 1, threads, [&](int64_t first, int64_t some) {
    loops_->look_up(x + first, some, table, y + first);
  });
}

void ByteKernels::Combine(const ByteArithmetic& op, ByteMatrix a, ByteMatrix b, int64_t rows,
                          int64_t columns, uint8_t* y, int threads) const {
  const auto run = [&](int64_t row, int64_t some_rows, int64_t column, int64_t some_columns) {
    const auto corner = [&](ByteMatrix x) {
      x.data += row * x.row_stride + column * x.column_stride;
      return x;
    };
    loops_->combine(op, corner(a), corner(b), some_rows, some_columns, y + row * columns + column);
  };
  if (rows == 1) {
    ForEachPart(columns, 1, threads, [&](int64_t first, int64_t some) { run(0, 1, first, some); });
  } else {
    ForEachPart(rows, columns, threads,
                [&](int64_t first, int64_t some) { run(first, some, 0, columns); });
  }
}

void ByteKernels::AveragePool(const Geometry& geometry, int64_t channels, const uint8_t* x,
                              ByteCoding coding, float scale, float offset, ByteRange range,
                              uint8_t* y, int threads) const {
  ForEachWindows(geometry, channels, x, y, threads, [&](const ByteWindows& windows) {
    const auto count = static_cast<float>(windows.rows * windows.columns);
    loops_->sum_windows(windows, coding, scale / count, offset, range);
  });
}

void ByteKernels::MaxPool(const Geometry& geometry, int64_t channels, const uint8_t* x,
                          ByteCoding coding, uint8_t* y, int threads) const {
  ForEachWindows(geometry, channels, x, y, threads,
                 [&](const ByteWindows& windows) { loops_->max_windows(windows, coding); });
}

void ByteKernels::ArgMax(const uint8_t* x, int64_t rows, int64_t columns, ByteCoding coding,
                         int64_t* y, int threads) const {
  ForEachPart(rows, columns, threads, [&](int64_t first, int64_t some) {
    loops_->arg_max(x + first * columns, some, columns, coding, y + first);
  });
}

}  // namespace vivace
