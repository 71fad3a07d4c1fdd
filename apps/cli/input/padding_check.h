#pragma once

#include <span>

#include "input/feed.h"

namespace vivace::cli {

// A model's file does not say on which side its texts were padded or cut. Where no option said so
// either, this tries the other side, and throws UsageError unless that gives the same `outputs`.
void CheckGuesses(const Subject& subject, const Batch& batch, std::span<const Tensor> outputs);

}  // namespace vivace::cli
