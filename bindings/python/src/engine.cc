// Loading, and what a model can tell about itself.

#include "runtime/engine.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "arrays.h"
#include "base/streams.h"
#include "bindings.h"
#include "custom_layers.h"
#include "graph/printer.h"
#include "import/keras/import.h"
#include "import/load.h"
#include "import/serialized.h"
#include "runtime/predict.h"
#include "runtime/profile.h"
#include "runtime/summary.h"

namespace vivace::python {
namespace {

std::string_view ViewOf(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

template <typename T, typename F>
nb::tuple MapToTuple(const T& items, F convert) {
  nb::list list;
  for (const auto& item : items) list.append(convert(item));
  return nb::tuple(list);
}

nb::object Describe(const TensorSpec& spec) {
  nb::object shape = nb::none();
  if (spec.shape) {
    shape = MapToTuple(*spec.shape,
                       [](int64_t size) { return size == kAnySize ? nb::none() : nb::cast(size); });
  }
  nb::object quantization = nb::none();
  if (const auto& given = spec.quantization) {
    quantization = nb::make_tuple(given->scales, given->zero_points, given->axis);
  }
  return nb::make_tuple(ToStr(spec.name), NameOf(spec.dtype), shape, spec.ragged_rank, quantization,
                        MapToTuple(spec.part_names, ToStr));
}

nb::tuple DescribeSignatures(const Engine& engine) {
  return MapToTuple(engine.module().functions, [](const Function& function) {
    const Signature& signature = function.signature;
    return nb::make_tuple(ToStr(signature.name), MapToTuple(signature.inputs, Describe),
                          MapToTuple(signature.outputs, Describe), ToStr(signature.refusal),
                          function.needs_input_names);
  });
}

// `convert` makes a plain array of a weight that is not one.
void SetWeights(Engine& engine, const nb::list& weights, const nb::callable& convert) {
  std::vector<TensorView> views(weights.size());
  for (size_t i = 0; i < views.size(); ++i) {
    if (ViewOfArray(weights[i].ptr(), views[i])) continue;
    weights[i] = convert(weights[i], i);
    views[i] = TensorOfArray(weights[i], "a weight");
  }
  const nb::gil_scoped_release unlocked;
  engine.SetWeights(views);
}

std::shared_ptr<Engine> LoadPath(const nb::bytes& name, const LoadOptions& options) {
  const std::string path(ViewOf(name));
  const nb::gil_scoped_release unlocked;
  return Engine::Load(path, options, [&] { return LoadModule(path, options); });
}

std::shared_ptr<Engine> LoadBytes(const nb::bytes& data, const LoadOptions& options) {
  const std::string_view bytes = ViewOf(data);
  const nb::gil_scoped_release unlocked;
  return Engine::Load("", options, [&] { return LoadModuleFromBytes(bytes, options); });
}

std::shared_ptr<Engine> LoadKeras(std::string_view architecture, std::string_view version,
                                  const nb::list& named_arrays, const LoadOptions& options) {
  std::vector<Source::Part> weights;
  for (const nb::handle pair : named_arrays) {
    weights.push_back(
        {nb::cast<std::string>(pair[0]), Tensor::CopyOf(TensorOfArray(pair[1], "a weight"))});
  }
  const nb::gil_scoped_release unlocked;
  return Engine::Load("", options, [&] {
    return ImportSource(ReadKeras(architecture, version, std::exchange(weights, {})), options);
  });
}

nb::str PrintGraph(const Engine& engine, int signature) {
  const Function& function = engine.module().functions.at(signature);
  if (!function.graph) throw UnsupportedError(function.signature.refusal);
  return ToStr(ToString(*function.graph));
}

nb::tuple ProfileArrays(const Engine& engine, const nb::list& arrays, int signature,
                        double seconds) {
  std::vector<Tensor> tensors;
  for (const nb::handle array : arrays) tensors.push_back(TensorOfArray(array, "an input"));
  std::vector<TensorView> inputs(tensors.begin(), tensors.end());
  FitRanks(engine.module().functions.at(signature).signature, inputs);
  std::vector<Step> steps;
  {
    const nb::gil_scoped_release unlocked;
    steps = Profile(engine, signature, inputs, seconds);
  }
  return MapToTuple(steps, [](const Step& step) {
    return nb::make_tuple(ToStr(step.layer), step.op, step.kernel, step.depth, step.seconds,
                          step.multiply_adds);
  });
}

}  // namespace

void BindEngine(nb::module_& module) {
  using nb::literals::operator""_a;
  nb::class_<LoadOptions>(module, "LoadOptions")
      .def(
          "__init__",
          [](LoadOptions* self, const nb::bytes& weights, std::vector<std::string> outputs,
             int threads, bool optimize, bool mmap, const nb::dict& custom_layers,
             std::string precision, std::optional<uint64_t> seed, std::vector<std::string> inputs) {
            new (self) LoadOptions{.weights = std::string(ViewOf(weights)),
                                   .outputs = std::move(outputs),
                                   .threads = threads,
                                   .optimize = optimize,
                                   .mmap = mmap,
                                   .custom_layers = ToCustomLayers(custom_layers),
                                   .precision = std::move(precision),
                                   .seed = seed,
                                   .inputs = std::move(inputs)};
          },
          "weights"_a, "outputs"_a, "threads"_a, "optimize"_a, "mmap"_a, "custom_layers"_a,
          "precision"_a, "seed"_a.none(), "inputs"_a);
  module.def("load_path", LoadPath);
  module.def("load_bytes", LoadBytes);
  module.def("load_keras", LoadKeras);

  nb::class_<Engine>(module, "Engine")
      .def("signatures", DescribeSignatures)
      .def("labels", [](const Engine& engine) { return MapToTuple(engine.module().labels, ToStr); })
      .def("name", [](const Engine& engine) { return ToStr(engine.name()); })
      .def("threads", &Engine::threads)
      .def("variables",
           [](const Engine& engine) {
             return MapToTuple(engine.module().variables,
                               [](const Variable& variable) { return ToStr(variable.name); });
           })
      .def("is_random", [](const Engine& engine) { return engine.entry(0).is_random; })
      .def("summary", [](const Engine& engine) { return ToStr(Summarize(engine)); })
      .def("graph", PrintGraph)
      .def("profile", ProfileArrays)
      .def("get_weights",
           [](const Engine& engine) { return MapToTuple(engine.GetWeights(), CopyToArray); })
      .def("set_weights", SetWeights)
      .def("save",
           [](const Engine& engine, const nb::bytes& path) {
             ReplaceFile(std::string(ViewOf(path)), Serialize(engine.snapshot()->source()));
           })
      .def("serialize", [](const Engine& engine) {
        const std::string bytes = Serialize(engine.snapshot()->source());
        return nb::bytes(bytes.data(), bytes.size());
      });
}

}  // namespace vivace::python
