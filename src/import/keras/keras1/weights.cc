#include "import/keras/keras1/keras1.h"
#include "import/keras/layers/common.h"

namespace vivace::keras {
namespace {

// The letters of the gates, in the order of the file or in that of Keras 2.
std::string_view GatesOf(const Layer& cell, bool as_stored) {
  if (cell.Option("consume_less") == "gpu") return "";
  if (cell.class_name() == "LSTMCell" || cell.class_name() == "ConvLSTMCell") {
    return as_stored ? "icfo" : "ifco";
  }
  return cell.class_name() == "GRUCell" ? "zrh" : "";
}

// With the channels first, a kernel is (outputs, inputs, taps...).
Value TapsFirst(Value kernel) { return MoveAxis(MoveAxis(kernel, 1, -1), 0, -1); }

Value Kernel(const Layer& layer, Value kernel) {
  if (layer.class_name() == "Conv1D") {
    return Squeeze(layer.version().AtLeast(1, 1) ? kernel : TapsFirst(kernel), {1});
  }
  if (IsChannelsFirst(layer)) kernel = TapsFirst(kernel);
  return layer.class_name() == "Conv2DTranspose" ? MoveAxis(kernel, -1, -2) : kernel;
}

// The first releases kept the standard deviation, and some added epsilon to that.
Value Variance(const Layer& layer, Value stored) {
  const Version& version = layer.version();
  const double epsilon = layer.Option("epsilon", 1e-3);
  if (version.minor > 0 || version.patch > 7) return {};
  if (version.patch == 6)
    Fail<UnsupportedError>("Keras 1.0.6 may have saved a variance or its root");
  if (version.patch == 7 && !version.theano) return {};
  return Square((version.patch == 7 ? Sqrt(stored) : stored) + epsilon) - epsilon;
}

}  // namespace

bool DeclareKeras1Gates(Layer& cell) {
  if (cell.version().AtLeast(2)) return false;
  for (const char gate : GatesOf(cell, true)) {
    for (const char* name : {"kernel", "recurrent_kernel", "bias"}) {
      cell.AddWeight(fmt::format("{}_{}", name, gate));
    }
  }
  return !cell.slots().empty();
}

Value Keras1Weight(const Layer& layer, std::string_view name,
                   FunctionRef<Value(std::string_view)> stored) {
  const bool convolves = layer.class_name().find("Conv") != std::string::npos;
  const auto read = [&](std::string_view slot) {
    const Value weight = stored(slot);
    return weight && convolves && name.ends_with("kernel") ? Kernel(layer, weight) : weight;
  };
  Values gates;
  for (const char gate : GatesOf(layer, false))
    gates.push_back(read(fmt::format("{}_{}", name, gate)));
  if (!gates.empty()) return gates[0] ? Concat(gates, -1) : Value();
  if (name == "moving_variance") return Variance(layer, stored(name));
  return convolves ? read(name) : Value();
}

}  // namespace vivace::keras
