// The importers' tables, for docs/coverage.md.

#include "import/tflite/coverage.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "import/keras/function_table.h"
#include "import/keras/layer_table.h"
#include "import/tensorflow/op_table.h"

namespace vivace::python {
namespace {

nb::dict TensorFlowOps() {
  nb::dict families;
  for (const tensorflow::OpFamily& family : tensorflow::OpFamilies()) {
    nb::list names;
    for (const tensorflow::OpDef& op : family.ops) names.extend(nb::cast(NamesOf(op)));
    families[ToStr(family.name)] = names;
  }
  return families;
}

}  // namespace

void BindCoverage(nb::module_& module) {
  module.def("keras_layers", keras::LayerNames);
  module.def("keras_functions", keras::FunctionNames);
  module.def("tensorflow_ops", TensorFlowOps);
  module.def("lite_ops", tflite::BuiltinOpNames);
  module.def("lite_custom_ops", tflite::CustomOpNames);
}

}  // namespace vivace::python
