#include <cerrno>

#include "arrays.h"
#include "bindings.h"
#include "kernels/isa.h"
#include "vivace/limits.h"
#include "vivace/model.h"

namespace vivace::python {
namespace {

void Raise(const char* name, const std::exception& error) {
  const nb::object type = nb::module_::import_("vivace._errors").attr(name);
  PyErr_SetObject(type.ptr(), ToStr(error.what()).ptr());
}

// Other exceptions pass through.
void Translate(const std::exception_ptr& exception, void* /*payload*/) {
  try {
    std::rethrow_exception(exception);
  } catch (const FileError& error) {
    errno = error.code();
    PyErr_SetFromErrnoWithFilename(PyExc_OSError, error.path().c_str());
  } catch (const FormatError& error) {
    Raise("FormatError", error);
  } catch (const UnsupportedError& error) {
    Raise("UnsupportedError", error);
  } catch (const InputError& error) {
    Raise("InputError", error);
  } catch (const MemoryLimitError& error) {
    Raise("MemoryLimitError", error);
  } catch (const LimitError& error) {
    Raise("LimitError", error);
  } catch (const DeadlineError& error) {
    Raise("DeadlineError", error);
  } catch (const CancelledError& error) {
    Raise("CancelledError", error);
  } catch (const Error& error) {
    Raise("Error", error);
  }
}

void BindLimits(nb::module_& module) {
  module.def("get_limits", [] {
    const auto [memory, unpacked, iterations, nesting, nodes] = GetLimits();
    return nb::make_tuple(memory, unpacked, iterations, nesting, nodes);
  });
  module.def("set_limits", [](int64_t memory, int64_t unpacked, int64_t iterations, int64_t nesting,
                              int64_t nodes) {
    SetLimits({memory, unpacked, iterations, nesting, nodes});
  });
}

}  // namespace

void SetPythonError() noexcept {
  try {
    Translate(std::current_exception(), nullptr);
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const nb::builtin_exception& error) {
    PyErr_SetString(PyExc_TypeError, error.what());
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
}

nb::str ToStr(std::string_view text) {
  PyObject* result = PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace");
  if (result == nullptr) throw nb::python_error();
  return nb::steal<nb::str>(result);
}

}  // namespace vivace::python

NB_MODULE(_core, module) {
  using namespace vivace::python;  // NOLINT(google-build-using-namespace)
  ImportNumPy();
  nb::set_leak_warnings(false);  // A model in a global variable is no leak.
  nb::register_exception_translator(Translate);
  module.attr("version") = ToStr(vivace::Version());
  module.def("instruction_set", [] { return ToStr(NameOf(vivace::ActiveIsa())); });
  BindLimits(module);
  BindCoverage(module);
  BindEngine(module);
  BindKerasSource(module);
  BindOps(module);
  BindLite(module);
  BindRunner(module);
  BindText(module);
}
