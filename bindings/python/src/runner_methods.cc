// The Python methods of a Runner. They are written against the C API, as a call of a small model
// has a budget of a few hundred nanoseconds, most of which a generic dispatcher would spend.

#include <array>

#include <nanobind/stl/shared_ptr.h>

#include "runner.h"

namespace vivace::python {
namespace {

struct Call {
  PyObject* self;
  PyObject* const* arguments;
  Py_ssize_t positional;
  PyObject* keywords;  // A tuple of the names of the arguments after those, or null.
};

[[noreturn]] void ThrowTypeError(const std::string& message) {
  throw nb::type_error(message.c_str());
}

// The argument for each name, or null where it is left out or None. The first is required.
template <size_t N>
std::array<nb::handle, N> Parse(const Call& call, const std::array<const char*, N>& names) {
  std::array<nb::handle, N> values;
  if (call.positional > static_cast<Py_ssize_t>(N)) {
    ThrowTypeError(fmt::format("at most {} arguments are taken, not {}", N, call.positional));
  }
  for (Py_ssize_t i = 0; i < call.positional; ++i) values[i] = call.arguments[i];
  for (Py_ssize_t k = 0; call.keywords != nullptr && k < PyTuple_GET_SIZE(call.keywords); ++k) {
    PyObject* keyword = PyTuple_GET_ITEM(call.keywords, k);
    size_t i = 0;
    while (i < N && PyUnicode_CompareWithASCIIString(keyword, names[i]) != 0) ++i;
    if (i == N || values[i].is_valid()) {
      ThrowTypeError(fmt::format("unexpected or repeated argument {}", nb::repr(keyword).c_str()));
    }
    values[i] = call.arguments[call.positional + k];
  }
  if (!values[0].is_valid()) ThrowTypeError(fmt::format("the argument '{}' is required", names[0]));
  for (size_t i = 1; i < N; ++i) {
    if (values[i].is_none()) values[i] = nb::handle();
  }
  return values;
}

Runner& RunnerOf(const Call& call) {
  if (!nb::inst_ready(call.self)) ThrowTypeError("a model is made by vivace.load");
  return *nb::inst_ptr<Runner>(call.self);
}

void RefuseTraining(nb::handle training) {
  if (training.is_valid() && nb::bool_(training)) {
    Fail<UnsupportedError>("training=True is not computed: vivace runs models for inference only");
  }
}

int64_t BatchSize(nb::handle given) {
  if (!given.is_valid()) return 0;
  const Py_ssize_t size = PyNumber_AsSsize_t(given.ptr(), nullptr);
  if (size < 1) {
    PyErr_Clear();
    Fail<InputError>("batch_size is {}, but must be a positive integer", nb::repr(given).c_str());
  }
  return size;
}

// What is too large to make arrays of at once is cut up in Python.
nb::object PredictAny(const Call& call, nb::handle x, int64_t batch_size, nb::handle timeout,
                      nb::handle cancel) try {
  return RunnerOf(call).Predict(call.self, x, batch_size, {timeout, cancel});
} catch (const nb::python_error& error) {
  if (!error.matches(nb::module_::import_("vivace._sparse").attr("InPieces"))) throw;
  const auto or_none = [](nb::handle given) { return given.is_valid() ? given : nb::none(); };
  return nb::handle(call.self).attr("_predict_in_pieces")(x, batch_size, or_none(timeout),
                                                          or_none(cancel));
}

nb::object Predict(const Call& call) {
  const auto [x, batch_size, verbose, training, timeout, cancel] =
      Parse<6>(call, {"x", "batch_size", "verbose", "training", "timeout", "cancel"});
  RefuseTraining(training);
  return PredictAny(call, x, BatchSize(batch_size), timeout, cancel);
}

nb::object PredictOnBatch(const Call& call) {
  const auto [x, training, timeout, cancel] =
      Parse<4>(call, {"x", "training", "timeout", "cancel"});
  RefuseTraining(training);
  return PredictAny(call, x, INT64_MAX, timeout, cancel);
}

nb::object Run(const Call& call) {
  const auto [inputs, signature, timeout, cancel] =
      Parse<4>(call, {"inputs", "signature", "timeout", "cancel"});
  Runner& runner = RunnerOf(call);
  const int place =
      signature.is_valid() ? runner.engine().FindSignature(nb::str(signature).c_str()) : 0;
  return runner.Run(call.self, inputs, place, {timeout, cancel});
}

template <nb::object (*kMethod)(const Call&)>
PyObject* Guarded(PyObject* self, PyObject* const* arguments, Py_ssize_t count,
                  PyObject* keywords) {
  try {
    return kMethod({self, arguments, count, keywords}).release().ptr();
  } catch (const std::exception&) {
    SetPythonError();
    return nullptr;
  }
}

PyObject* CallSlot(PyObject* self, PyObject* arguments, PyObject* keywords) {
  if (keywords == nullptr) {
    return Guarded<PredictOnBatch>(self, &PyTuple_GET_ITEM(arguments, 0),
                                   PyTuple_GET_SIZE(arguments), nullptr);
  }
  const nb::object method = nb::steal(PyObject_GetAttrString(self, "predict_on_batch"));
  return method.is_valid() ? PyObject_Call(method.ptr(), arguments, keywords) : nullptr;
}

template <nb::object (*kMethod)(const Call&)>
PyMethodDef Method(const char* name, const char* documentation) {
  return {name, reinterpret_cast<PyCFunction>(reinterpret_cast<void*>(Guarded<kMethod>)),
          METH_FASTCALL | METH_KEYWORDS, documentation};
}

constexpr const char* kPredictHelp =
    "predict($self, x, batch_size=None, verbose=None, training=False, timeout=None, cancel=None)"
    R"(
--

Compute the model's outputs for a batch, as Keras's ``predict`` does.

Parameters
----------
x : array-like, or a list or dict of them
    Arrays of any layout and castable dtype, lists, pandas objects or DLPack tensors; ``str`` or
    ``bytes`` for strings; nested lists or a ``Ragged`` for a ragged input.
batch_size : int, optional
    How many rows to run at a time where that could change the answers. The default is 32.
verbose : optional
    Accepted for Keras's sake. Nothing is printed.
training : bool
    Must be false.
timeout : float, optional
    Seconds after which a call that is still running raises ``DeadlineError``.
cancel : threading.Event, optional
    Once it is set, the call raises ``CancelledError``. Ctrl-C stops a call too.

Returns
-------
New arrays: one, or a list or dict, as the original model returns.)";

constexpr const char* kPredictOnBatchHelp =
    R"(predict_on_batch($self, x, training=False, timeout=None, cancel=None)
--

As ``predict``, with all of ``x`` as one batch. Calling the model does the same.)";

constexpr const char* kRunHelp = R"(run($self, inputs, signature=None, timeout=None, cancel=None)
--

Run a signature once, on inputs of exactly its ranks.

Parameters
----------
inputs : list or dict
    By name, or in the signature's order unless it has ``needs_input_names``.
signature : str, optional
    A key of ``signatures``. The default is the first.
timeout, cancel : optional
    As for ``predict``.

Returns
-------
dict
    New arrays by output name, in the signature's order.)";

}  // namespace

void BindRunner(nb::module_& module) {
  static PyMethodDef methods[] = {Method<Predict>("predict", kPredictHelp),
                                  Method<PredictOnBatch>("predict_on_batch", kPredictOnBatchHelp),
                                  Method<Run>("run", kRunHelp),
                                  {}};
  static PyType_Slot slots[] = {
      {Py_tp_methods, methods}, {Py_tp_call, reinterpret_cast<void*>(CallSlot)}, {}};
  nb::class_<Runner>(module, "Runner", nb::type_slots(slots))
      .def(nb::init<std::shared_ptr<Engine>, bool>())
      .def("_predict_by_name",
           [](nb::pointer_and_handle<Runner> self, nb::handle x) {
             return self.p->Predict(self.h, x, 0, {}, Runner::kByName);
           })
      .def("reset_states", &Runner::ResetStates,
           "Put the state that carries over between calls back to its start.");
}

}  // namespace vivace::python
