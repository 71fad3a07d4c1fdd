#include "arrays.h"

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <array>
#include <vector>

#include <numpy/arrayobject.h>

#include "base/convert.h"
#include "base/fail.h"
#include "base/memory.h"

namespace vivace::python {
namespace {

static_assert(sizeof(npy_intp) == sizeof(int64_t) && sizeof(npy_long) == sizeof(int64_t));

// In the order of DType.
constexpr std::array<int, kDTypeCount> kNumPyTypes = {
    NPY_BOOL,   NPY_INT8,    NPY_UINT8,   NPY_INT16,     NPY_UINT16,
    NPY_INT32,  NPY_UINT32,  NPY_INT64,   NPY_UINT64,    NPY_HALF,
    NPY_NOTYPE, NPY_FLOAT32, NPY_FLOAT64, NPY_COMPLEX64, NPY_OBJECT};

// By NumPy's type number: a DType, or -1.
constexpr auto kNumberTypes = [] {
  std::array<int8_t, NPY_HALF + 1> dtypes = {};
  dtypes.fill(-1);
  for (int i = 0; i < kDTypeCount; ++i) {
    const int number = kNumPyTypes[i];
    if (number <= NPY_HALF && number != NPY_OBJECT) dtypes[number] = static_cast<int8_t>(i);
  }
  dtypes[NPY_LONGLONG] = dtypes[NPY_INT64];
  dtypes[NPY_ULONGLONG] = dtypes[NPY_UINT64];
  return dtypes;
}();

PyArrayObject* AsDenseArray(PyObject* object) {
  if (!PyArray_CheckExact(object)) return nullptr;
  auto* array = reinterpret_cast<PyArrayObject*>(object);
  return PyArray_ISCARRAY_RO(array) && PyArray_NDIM(array) <= kMaxRank ? array : nullptr;
}

Shape ShapeOf(PyArrayObject* array) {
  return {PyArray_DIMS(array), PyArray_DIMS(array) + PyArray_NDIM(array)};
}

std::string_view TextOf(PyObject* item, std::string_view what) {
  if (item != nullptr && PyBytes_Check(item)) {
    return {PyBytes_AS_STRING(item), static_cast<size_t>(PyBytes_GET_SIZE(item))};
  }
  Py_ssize_t size = 0;
  const char* text =
      item != nullptr && PyUnicode_Check(item) ? PyUnicode_AsUTF8AndSize(item, &size) : nullptr;
  if (text == nullptr) {
    PyErr_Clear();
    Fail<InputError>("{} holds {:.200}, where bytes or a str of valid Unicode is needed", what,
                     item != nullptr ? nb::repr(item).c_str() : "None");
  }
  return {text, static_cast<size_t>(size)};
}

nb::object Checked(PyObject* object) {
  if (object == nullptr) throw nb::python_error();
  return nb::steal(object);
}

// With null `data`, the array gets memory of its own.
nb::object NewArray(const TensorView& like, void* data) {
  PyArray_Descr* type = PyArray_DescrFromType(kNumPyTypes[static_cast<size_t>(like.dtype())]);
  return Checked(PyArray_NewFromDescr(&PyArray_Type, type, like.rank(), like.shape().begin(),
                                      nullptr, data, data != nullptr ? NPY_ARRAY_CARRAY : 0,
                                      nullptr));
}

PyArrayObject* AsArray(const nb::object& array) {
  return reinterpret_cast<PyArrayObject*>(array.ptr());
}

}  // namespace

void ImportNumPy() {
  if (_import_array() < 0) throw nb::python_error();
}

bool ViewOfArray(PyObject* object, TensorView& view) {
  PyArrayObject* array = AsDenseArray(object);
  if (array == nullptr) return false;
  const int number = PyArray_TYPE(array);
  if (number > NPY_HALF || kNumberTypes[number] < 0) return false;
  view = {static_cast<DType>(kNumberTypes[number]), ShapeOf(array), PyArray_DATA(array)};
  return true;
}

Tensor TensorOfArray(nb::handle array, std::string_view what) {
  if (TensorView view; ViewOfArray(array.ptr(), view)) return {view, nullptr};
  PyArrayObject* objects = AsDenseArray(array.ptr());
  if (objects == nullptr || PyArray_TYPE(objects) != NPY_OBJECT) {
    Fail<InputError>("{} is not an array of numbers or strings with at most {} axes", what,
                     kMaxRank);
  }
  auto** items = static_cast<PyObject**>(PyArray_DATA(objects));
  std::vector<std::string_view> strings(PyArray_SIZE(objects));
  for (size_t i = 0; i < strings.size(); ++i) strings[i] = TextOf(items[i], what);
  return Tensor::Of<std::string_view>(ShapeOf(objects), strings);
}

std::optional<Tensor> TensorOfTexts(PyObject* object) try {
  PyArrayObject* array = AsDenseArray(object);
  if (array == nullptr) return std::nullopt;
  if (PyArray_TYPE(array) == NPY_OBJECT) return TensorOfArray(object, "");
  if (PyArray_TYPE(array) == NPY_UNICODE)
    return TensorOfArray(Checked(PyArray_Cast(array, NPY_OBJECT)), "");
  if (PyArray_TYPE(array) != NPY_STRING) return std::nullopt;
  const size_t width = PyArray_ITEMSIZE(array);
  std::vector<std::string_view> strings(PyArray_SIZE(array));
  for (size_t i = 0; i < strings.size(); ++i) {
    const std::string_view padded(PyArray_BYTES(array) + i * width, width);
    strings[i] = padded.substr(0, padded.find_last_not_of('\0') + 1);
  }
  return Tensor::Of<std::string_view>(ShapeOf(array), strings);
} catch (const InputError&) {
  return std::nullopt;
}

nb::object CopyToArray(const TensorView& tensor) {
  if (tensor.dtype() == DType::kBFloat16)
    return MoveToArray(Converted({tensor, nullptr}, DType::kFloat32));
  nb::object array = NewArray(tensor, nullptr);
  if (tensor.dtype() != DType::kString) {
    CopyBytes(tensor.bytes(), tensor.byte_size(), PyArray_DATA(AsArray(array)));
    return array;
  }
  auto** item = static_cast<PyObject**>(PyArray_DATA(AsArray(array)));
  for (const std::string_view text : tensor.values<std::string_view>()) {
    *item++ = Checked(PyBytes_FromStringAndSize(text.empty() ? "" : text.data(), std::ssize(text)))
                  .release()
                  .ptr();
  }
  return array;
}

nb::object MoveToArray(const Tensor& tensor) {
  if (tensor.dtype() == DType::kString || tensor.dtype() == DType::kBFloat16 ||
      tensor.size() == 0) {
    return CopyToArray(tensor);
  }
  nb::capsule owner(new Tensor(tensor),
                    [](void* held) noexcept { delete static_cast<Tensor*>(held); });
  nb::object array = NewArray(tensor, tensor.bytes());
  if (PyArray_SetBaseObject(AsArray(array), owner.release().ptr()) < 0) throw nb::python_error();
  return array;
}

}  // namespace vivace::python
