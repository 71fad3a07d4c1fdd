#include "kernels/conv/convolution.h"

namespace vivace {
namespace {

bool SuitsWinograd(const Filter& filter) {
  const Geometry& geometry = filter.geometry;
  // With fewer channels the transforms cost more than they save. With fewer pixels the time goes to
  // reading the weights, which the transform makes larger.
  constexpr int64_t kFewestChannels = 16;
  constexpr int64_t kShortestSide = 6;
  constexpr int64_t kMostWeightsPerPixel = 2048;
  const int64_t pixels = geometry.height.output * geometry.width.output;
  if (pixels > 0 && filter.channels * filter.outputs / pixels > kMostWeightsPerPixel) return false;
  const auto suits = [](const SlidingAxis& axis) {
    return axis.taps == 3 && axis.stride == 1 && axis.dilation == 1 &&
           (axis.output == 0 || axis.output >= kShortestSide);
  };
  return filter.groups == 1 && std::min(filter.channels, filter.outputs) >= kFewestChannels &&
         geometry.depth.IsPointwise() && geometry.depth.input == 1 && suits(geometry.height) &&
         suits(geometry.width);
}

bool SuitsDirect(const Filter& filter) {
  const Geometry& geometry = filter.geometry;
  // With more outputs, copying a window is a small part of the work on it. Each line reads all the
  // weights, so they must stay in cache, and it must be long enough to fill tiles.
  constexpr int64_t kMostOutputs = 64;
  constexpr int64_t kMostWeights = 32 << 10;
  constexpr int64_t kShortestLine = 16;
  const SlidingAxis& width = geometry.width;
  return filter.groups == 1 && filter.outputs <= kMostOutputs &&
         geometry.taps() * filter.channels * filter.outputs <= kMostWeights &&
         geometry.depth.IsPointwise() && geometry.depth.input == 1 && geometry.height.taps > 1 &&
         width.dilation == 1 && width.stride <= width.taps &&
         (width.output == 0 || width.output >= kShortestLine);
}

}  // namespace

std::unique_ptr<Convolution> MakeConvolution(const Filter& filter, Isa isa) {
  if (filter.groups > 1 && filter.groups == filter.channels) {
    return MakeDepthwiseConvolution(filter, isa);
  }
  if (SuitsWinograd(filter)) return MakeWinogradConvolution(filter, isa);
  if (SuitsDirect(filter)) return MakeDirectConvolution(filter, isa);
  return MakeIm2colConvolution(filter, isa);
}

}  // namespace vivace
