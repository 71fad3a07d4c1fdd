#pragma once

#include <optional>
#include <string_view>

#include "bindings.h"
#include "vivace/tensor.h"

namespace vivace::python {

// Between NumPy arrays and tensors, by NumPy's own C API: a generic caster would take longer than a
// small model does.

void ImportNumPy();

// Sets `view` to the object's memory, and returns true, if it is a plain array of numbers that is
// dense, aligned and in the machine's byte order.
bool ViewOfArray(PyObject* object, TensorView& view);

// For such an array, a tensor that borrows its memory. For a dense array of str and bytes objects,
// a copy. Otherwise throws an InputError that begins with `what`.
Tensor TensorOfArray(nb::handle array, std::string_view what);
// The same for a plain array of bytes or of str, of either of NumPy's kinds. Nothing for any other.
std::optional<Tensor> TensorOfTexts(PyObject* object);

// A new array. Strings become bytes objects, and bfloat16, which NumPy lacks, becomes float32.
nb::object CopyToArray(const TensorView& tensor);
// The same, but an array of numbers shares the tensor's memory.
nb::object MoveToArray(const Tensor& tensor);

}  // namespace vivace::python
