#include "kernels/convolution.h"

namespace vivace {

std::unique_ptr<Convolution> MakeConvolution(const Filter& filter, Isa isa) {
  if (filter.groups > 1 && filter.groups == filter.channels) {
    return MakeDepthwiseConvolution(filter, isa);
  }
  return MakePatchConvolution(filter, isa);
}

}  // namespace vivace
