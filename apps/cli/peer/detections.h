#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "peer/difference.h"

namespace vivace::cli {

// How far two answers of a detector are apart, as sets: near-equal scores may come in any order,
// and the last of a full list may give way to others. The gap between two detections of a class is
// the largest one between their scores or sides. Empty if the outputs have no such form.
std::optional<Difference> CompareDetections(const std::map<std::string, int>& roles,
                                            std::span<const Tensor> actual,
                                            std::span<const Tensor> expected);

}  // namespace vivace::cli
