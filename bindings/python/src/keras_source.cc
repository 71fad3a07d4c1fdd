// A Keras model as the parts of its Source, for tracing a user's own code.

#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "arrays.h"
#include "bindings.h"
#include "import/keras/function_table.h"
#include "import/keras/lambda/function.h"
#include "import/keras/parts.h"
#include "import/load.h"
#include "runtime/engine.h"

namespace vivace::python {
namespace {

std::string_view ViewOf(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

// Empty if it is not a Keras model.
nb::list ReadParts(const nb::bytes& given, bool is_path, const LoadOptions& options) {
  const std::optional<Source> source = is_path
                                           ? ReadKerasSource(std::string(ViewOf(given)), options)
                                           : ReadKerasSourceFromBytes(ViewOf(given), options);
  nb::list parts;
  for (size_t i = 0; source && i < source->parts.size(); ++i) {
    parts.append(nb::make_tuple(ToStr(source->parts[i].name), CopyToArray(source->parts[i].value)));
  }
  return parts;
}

std::shared_ptr<Engine> LoadParts(const nb::bytes& name, const nb::list& parts,
                                  const LoadOptions& options) {
  Source source{.format = "keras"};
  for (const nb::handle pair : parts) {
    source.Add(nb::cast<std::string>(pair[0]), Tensor::CopyOf(TensorOfArray(pair[1], "a weight")));
  }
  const std::string file(ViewOf(name));
  const nb::gil_scoped_release unlocked;
  return Engine::Load(file, options, [&] { return ImportSource(std::move(source), options); });
}

nb::str ConfigOf(const Engine& engine) {
  const auto snapshot = engine.snapshot();
  const Source& source = snapshot->source();
  return ToStr(source.format == "keras" ? source.Text(keras::parts::kConfig) : "null");
}

// The name of a Lambda layer's function, and those of its parameters.
nb::tuple DescribeFunction(std::string_view saved) {
  const auto [name, parameters] = keras::lambda::Describe(Json::Parse(saved));
  nb::list names;
  for (const std::string& parameter : parameters) names.append(ToStr(parameter));
  return nb::make_tuple(ToStr(name), names);
}

}  // namespace

void BindKerasSource(nb::module_& module) {
  module.def("read_keras_parts", ReadParts);
  module.def("load_keras_parts", LoadParts);
  module.def("keras_config", ConfigOf);
  module.def("has_keras_function", keras::HasFunction);
  module.def("describe_keras_function", DescribeFunction);
}

}  // namespace vivace::python
