#pragma once

#include <string_view>

#include <nanobind/nanobind.h>

namespace vivace::python {

namespace nb = nanobind;

// Each adds one part of vivace._core.
void BindCoverage(nb::module_& module);
void BindEngine(nb::module_& module);
void BindKerasSource(nb::module_& module);
void BindOps(nb::module_& module);
void BindLite(nb::module_& module);
void BindRunner(nb::module_& module);
void BindText(nb::module_& module);

// In a catch block: makes the current C++ exception the current Python one.
void SetPythonError() noexcept;

// Text from a model file, which need not be valid UTF-8.
nb::str ToStr(std::string_view text);

}  // namespace vivace::python
