// What vivace.lite.Interpreter stands on.

#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "arrays.h"
#include "bindings.h"
#include "import/tflite/constant.h"
#include "import/tflite/import.h"
#include "import/tflite/metadata.h"
#include "lite/interpreter.h"

namespace vivace::python {
namespace {

nb::object DescribeSparsity(const std::optional<tflite::Sparsity>& sparsity) {
  if (!sparsity) return nb::none();
  nb::list levels;
  for (const tflite::Sparsity::Level& level : sparsity->levels) {
    levels.append(
        nb::make_tuple(level.compressed, level.dense_size, level.segments, level.indices));
  }
  return nb::make_tuple(sparsity->traversal_order, sparsity->block_map, levels);
}

nb::dict ByName(const std::vector<tflite::SignatureDef::Alias>& aliases) {
  nb::dict tensors;
  for (const auto& [name, tensor] : aliases) tensors[ToStr(name)] = tensor;
  return tensors;
}

std::vector<int64_t> ToVector(const Shape& shape) { return {shape.begin(), shape.end()}; }

class Lite {
 public:
  Lite(const Blob& file, const lite::Interpreter::Options& options)
      : interpreter_(std::make_shared<const tflite::File>(tflite::FileOf(tflite::ReadSource(file))),
                     options) {}

  // For each subgraph: how many tensors it has, and which are its inputs and outputs.
  nb::list Subgraphs() const {
    nb::list list;
    for (const tflite::Subgraph& subgraph : interpreter_.file().subgraphs()) {
      list.append(nb::make_tuple(subgraph.tensors.size(), subgraph.inputs, subgraph.outputs));
    }
    return list;
  }

  nb::list Operators() const {
    nb::list list;
    for (const tflite::Operator& op : interpreter_.file().subgraph(0).operators) {
      list.append(nb::make_tuple(ToStr(op.name), op.inputs, op.outputs));
    }
    return list;
  }

  nb::dict Signatures() const {
    nb::dict signatures;
    for (const tflite::SignatureDef& signature : interpreter_.file().signatures()) {
      signatures[ToStr(signature.key)] =
          nb::make_tuple(signature.subgraph, ByName(signature.inputs), ByName(signature.outputs));
    }
    return signatures;
  }

  nb::tuple Describe(int subgraph, int tensor) {
    const lite::Slot& slot = Find(subgraph, tensor);
    const tflite::TensorInfo& info = slot.info();
    const Quantization quantization = info.quantization.value_or(Quantization());
    // A file that leaves no size open has no signature, and the current shape stands in for it.
    const Shape signature = info.signature == info.shape ? slot.shape() : info.signature;
    return nb::make_tuple(ToStr(info.name), ToStr(TypeName(info)), ToVector(slot.shape()),
                          ToVector(signature), quantization.scales, quantization.zero_points,
                          quantization.axis, info.blocks ? info.blocks->size : 0,
                          DescribeSparsity(info.sparsity));
  }

  // False, with nothing changed, unless the value is a plain array of the tensor's dtype and shape.
  bool Set(int subgraph, int tensor, nb::handle array) {
    lite::Slot& slot = Find(subgraph, tensor);
    if (slot.is_constant()) throw nb::value_error("Cannot set tensor: Tensor is a constant.");
    TensorView value;
    if (!ViewOfArray(array.ptr(), value) || value.dtype() != slot.info().dtype ||
        value.shape() != slot.shape() || (!slot.has_value() && slot.bytes > 0)) {
      return false;
    }
    slot.Assign(value);
    return true;
  }

  void SetStrings(int subgraph, int tensor, nb::handle array) {
    lite::Slot& slot = Find(subgraph, tensor);
    const Tensor strings = TensorOfArray(array, "the value");
    if (slot.type != kTfLiteString || slot.is_constant() || strings.shape() != slot.shape()) {
      throw nb::value_error("Cannot set tensor: it does not take these strings.");
    }
    slot.Assign(strings);
  }

  // A copy, or a view that keeps the numbers alive. A constant is always copied.
  nb::object Get(int subgraph, int tensor, bool copy) {
    lite::Slot& slot = Find(subgraph, tensor);
    if (slot.is_constant()) return CopyToArray(ReadConstant(interpreter_.file(), slot.info()));
    if (!slot.has_value() && ElementCount(slot.shape()) > 0) {
      throw nb::value_error(
          "Tensor data is null. Run allocate_tensors() first. A tensor between two ops has data "
          "only with experimental_preserve_all_tensors=True.");
    }
    if (copy) return CopyToArray(slot.View());
    return MoveToArray(
        {slot.View(), std::make_shared<std::pair<Tensor, Token>>(slot.memory(), views_)});
  }

  bool HasViews() const { return views_.use_count() > 1; }

  void Resize(int subgraph, int tensor, const std::vector<int>& shape, bool strict) {
    Find(subgraph, tensor);
    interpreter_.Resize(subgraph, tensor, {shape.begin(), shape.end()}, strict);
  }

  void Allocate(int subgraph) {
    Unlocked([&] { interpreter_.Allocate(subgraph); });
  }
  void Invoke(int subgraph) {
    Unlocked([&] { interpreter_.Invoke(subgraph); });
  }
  void ResetVariables() {
    Unlocked([&] { interpreter_.ResetVariableTensors(); });
  }

 private:
  using Token = std::shared_ptr<const int>;

  void RequireIdle() const {
    if (busy_) throw std::runtime_error("Another thread is using this interpreter.");
  }

  lite::Slot& Find(int subgraph, int tensor) {
    RequireIdle();
    if (lite::Slot* slot = interpreter_.Find(subgraph, tensor)) return *slot;
    const std::vector<tflite::Subgraph>& all = interpreter_.file().subgraphs();
    const std::string message =
        static_cast<size_t>(subgraph) < all.size()
            ? fmt::format("Invalid tensor index {} exceeds max tensor index {}", tensor,
                          all[subgraph].tensors.size())
            : fmt::format("Invalid subgraph index {} exceeds max subgraph index {}", subgraph,
                          all.size());
    throw nb::value_error(message.c_str());
  }

  void Unlocked(FunctionRef<void()> action) {
    RequireIdle();
    busy_ = true;
    try {
      const nb::gil_scoped_release unlocked;
      action();
    } catch (...) {
      busy_ = false;
      throw;
    }
    busy_ = false;
  }

  lite::Interpreter interpreter_;
  Token views_ = std::make_shared<const int>();  // Each view holds a copy.
  bool busy_ = false;                            // Guarded by the GIL.
};

std::map<std::string, int> DetectorOutputs(const Engine& engine) {
  const std::shared_ptr<const Engine::Snapshot> snapshot = engine.snapshot();
  if (snapshot->source().format != tflite::kFormat) return {};
  return tflite::DetectorOutputs(tflite::FileOf(snapshot->source()));
}

}  // namespace

void BindLite(nb::module_& module) {
  module.def("detector_outputs", DetectorOutputs);
  nb::class_<Lite>(module, "Lite")
      .def("__init__",
           [](Lite* self, const nb::bytes& source, bool is_path, int threads, bool optimize,
              bool preserve) {
             const std::string_view bytes(source.c_str(), source.size());
             new (self) Lite(is_path ? Blob::OpenFile(std::string(bytes)) : Blob::Borrow(bytes),
                             {threads, optimize, preserve});
           })
      .def("subgraphs", &Lite::Subgraphs)
      .def("operators", &Lite::Operators)
      .def("signatures", &Lite::Signatures)
      .def("describe", &Lite::Describe)
      .def("set", &Lite::Set, nb::arg(), nb::arg(), nb::arg().none())
      .def("set_strings", &Lite::SetStrings)
      .def("get", &Lite::Get)
      .def("has_views", &Lite::HasViews)
      .def("resize", &Lite::Resize)
      .def("allocate", &Lite::Allocate)
      .def("invoke", &Lite::Invoke)
      .def("reset_variables", &Lite::ResetVariables);
}

}  // namespace vivace::python
