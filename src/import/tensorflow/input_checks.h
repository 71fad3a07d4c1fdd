#pragma once

#include <optional>

#include "import/tensorflow/call.h"

namespace vivace::tensorflow {

// Most ops are built of parts that broadcast, or that clamp a position, where TensorFlow's kernel
// rejects its inputs. This adds the kernel's checks, and gives the inputs that have passed them.
// Nothing if the op needs none.
std::optional<Items> CheckInputs(const Call& op);

}  // namespace vivace::tensorflow
