#pragma once

#include <span>

#include "subject.h"
#include "timing/benchmark.h"

namespace vivace::cli {

// Times vivace's calls for about `seconds`, from this many threads at once, each with a session.
Round TimeRound(const Subject& subject, std::span<const TensorView> inputs, double seconds,
                int callers);

}  // namespace vivace::cli
