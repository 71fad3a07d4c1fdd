#pragma once

#include <memory>

#include "bindings.h"
#include "import/keras/custom_layer.h"

namespace vivace::python {

// From a dict of the functions that vivace._custom.adapt makes. Release it with the GIL held.
std::shared_ptr<const CustomLayers> ToCustomLayers(const nb::dict& functions);

}  // namespace vivace::python
