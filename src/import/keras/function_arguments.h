#pragma once

#include <string_view>
#include <vector>

#include "import/keras/object.h"

// From the arguments of a call, as Python code gave them, to the parameters of a FunctionKind.
namespace vivace::keras {

std::vector<std::string_view> Words(std::string_view text, char separator);

// One FunctionKind serves a function of several libraries, whose parameters may come in different
// orders. Returns that of this one, as in FunctionKind::parameters, or nothing if it is the row's.
// `name` is canonical, as "tf.gather", and `is_v1` says that it was under tf.compat.v1.
std::string_view OwnParameters(std::string_view name, bool is_v1);

// An argument for each of `parameters`. Positions count in `own`, unless that is empty. Throws
// UnsupportedError for one that is left over and could change the result.
Object::Items Bind(std::string_view parameters, std::string_view own, Arguments arguments);

}  // namespace vivace::keras
