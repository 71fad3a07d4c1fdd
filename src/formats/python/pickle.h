#pragma once

#include <string_view>

#include "base/function_ref.h"
#include "formats/python/object.h"

namespace vivace::cpython {

// Reads a pickle of protocol 0 to 5 into `heap`. Nothing is imported or called: a call is only
// recorded. Throws UnsupportedError for a class or function, given as "module.name", that `admits`
// does not, and FormatError for a damaged pickle.
const Object& Unpickle(std::string_view bytes, FunctionRef<bool(std::string_view)> admits,
                       Heap& heap);

}  // namespace vivace::cpython
