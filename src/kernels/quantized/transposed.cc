#include <algorithm>

#include "kernels/quantized/convolution.h"

namespace vivace {
namespace {

// A phase uses the taps phase, phase + stride, and so on. If there is none, it has a tap of zeros.
int64_t TapsOfPhase(int64_t taps, int64_t stride, int64_t phase) {
  return std::max<int64_t>(DivideRoundingUp(taps - phase, stride), 1);
}

// The results along one axis that a phase gives: `first`, and each a stride further.
struct PhaseAxis {
  PhaseAxis(const SlidingAxis& forward, int64_t phase) {
    const int64_t skipped =
        DivideRoundingUp(std::max<int64_t>(forward.before - phase, 0), forward.stride);
    first = skipped * forward.stride + phase - forward.before;
    window.input = forward.output;
    window.output = DivideRoundingUp(std::max<int64_t>(forward.input - first, 0), forward.stride);
    window.taps = TapsOfPhase(forward.taps, forward.stride, phase);
    window.before = window.taps - 1 - skipped;
  }

  int64_t first;
  SlidingAxis window;
};

// The filter of one phase, whose taps run backwards.
QuantizedConvolution MakePhase(const ByteFilter& filter, int64_t row_stride, int64_t column_stride,
                               int64_t row_phase, int64_t column_phase, Isa isa) {
  ByteFilter part = filter;
  part.height = TapsOfPhase(filter.height, row_stride, row_phase);
  part.width = TapsOfPhase(filter.width, column_stride, column_phase);
  std::vector<uint8_t> weights(part.outputs * part.height * part.width * part.depth,
                               static_cast<uint8_t>(filter.weights.coding.zero));
  auto to = weights.rbegin();
  for (int64_t output = filter.outputs - 1; output >= 0; --output) {
    for (int64_t row = row_phase; row < filter.height; row += row_stride) {
      for (int64_t column = column_phase; column < filter.width; column += column_stride) {
        const int64_t tap = (output * filter.height + row) * filter.width + column;
        const uint8_t* from = filter.weights.data + tap * filter.depth;
        to = std::reverse_copy(from, from + filter.depth, to);
      }
    }
  }
  part.weights.data = weights.data();
  return QuantizedConvolution(part, isa);
}

}  // namespace

QuantizedTransposedConvolution::QuantizedTransposedConvolution(const ByteFilter& filter,
                                                               int64_t row_stride,
                                                               int64_t column_stride, Isa isa)
    : outputs_(filter.outputs) {
  for (int64_t row = 0; row < row_stride; ++row) {
    for (int64_t column = 0; column < column_stride; ++column) {
      phases_.push_back(MakePhase(filter, row_stride, column_stride, row, column, isa));
    }
  }
}

size_t QuantizedTransposedConvolution::PhaseBytes(const Geometry& geometry) const {
  const auto most = [](const SlidingAxis& axis) {
    return DivideRoundingUp(axis.input, axis.stride);
  };
  return RoundUp<size_t>(geometry.batch * most(geometry.height) * most(geometry.width) * outputs_,
                         kAlignment);
}

size_t QuantizedTransposedConvolution::ScratchBytes(const Geometry& geometry, int threads) const {
  size_t most = 0;
  for (const auto& phase : phases_) most = std::max(most, phase.ScratchBytes(geometry, threads));
  return PhaseBytes(geometry) + most;
}

void QuantizedTransposedConvolution::Run(const Geometry& geometry, const uint8_t* x, uint8_t* y,
                                         std::byte* scratch, int threads) const {
  const SlidingAxis& height = geometry.height;
  const SlidingAxis& width = geometry.width;
  for (int64_t phase = 0; phase < std::ssize(phases_); ++phase) {
    const PhaseAxis rows(height, phase / width.stride);
    const PhaseAxis columns(width, phase % width.stride);
    const Geometry part = {geometry.batch, {}, rows.window, columns.window};
    auto* results = reinterpret_cast<uint8_t*>(scratch);
    phases_[phase].Run(part, x, results, scratch + PhaseBytes(geometry), threads);
    for (int64_t line = 0; line < part.output_lines(); ++line) {
      const int64_t row = line / part.height.output * height.input + rows.first +
                          line % part.height.output * height.stride;
      for (int64_t i = 0; i < part.width.output; ++i, results += outputs_) {
        const int64_t pixel = row * width.input + columns.first + i * width.stride;
        std::copy_n(results, outputs_, y + pixel * outputs_);
      }
    }
  }
}

}  // namespace vivace
