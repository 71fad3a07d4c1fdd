#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/recurrent/layer.h"
#include "kernels/recurrent/recurrent.h"

namespace vivace {

size_t LaneScratchBytes(const RecurrentLayer& layer);

// Runs one direction of a call without a mask, for up to `layer.lane_rows` rows from `first_row`
// on, with those rows across the lanes. That spares a narrow layer its padding and all work that is
// done once for each row.
void RunInLanes(const RecurrentLayer& layer, const RecurrentKernel::Call& call, int direction,
                int64_t first_row, int64_t rows, std::byte* scratch);

}  // namespace vivace
