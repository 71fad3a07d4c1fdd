#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/activation.h"
#include "import/tflite/model_generated.h"
#include "import/tflite/scope.h"
#include "ops/array/shape.h"

namespace vivace::tflite {

// An operator, as its converter sees it. Inputs and outputs are given by position, and asking for
// one that it lacks throws FormatError.
//
// An op that only moves elements works on Input(i), whatever they stand for. One that computes
// works on Real(i): if it then returns floats for a quantized output, they are quantized for it.
class Operation {
 public:
  Operation(Scope& scope, const Operator& op) : scope_(scope), op_(op) {}

  const Operator& info() const { return op_; }
  Context& context() const { return scope_.context(); }
  int input_count() const { return static_cast<int>(op_.inputs.size()); }
  int output_count() const { return static_cast<int>(op_.outputs.size()); }
  bool Has(int input) const { return input < input_count() && op_.inputs[input] >= 0; }

  const TensorInfo& InputInfo(int input) const;
  const TensorInfo& OutputInfo(int output = 0) const;
  const TensorInfo& IntermediateInfo(int intermediate) const;
  DType OutputType(int output = 0) const;
  // The operator that computed an input, if it has this name.
  std::optional<Operation> Producer(int input, std::string_view name) const;

  Value Input(int input) const;
  Values Inputs(int first = 0) const;
  Value Real(int input) const;  // Dequantized, if it is quantized.
  // The same for weights, which are quantized in more ways. With `order`, it is first transposed.
  Value Weights(int input, const Shape& order = {}) const;
  // `y` plus the bias, if there is one, of a product of the inputs `x` and `weights`.
  Value AddBias(Value y, int input, int x, int weights) const;

  // These are for inputs that must be constant, and throw UnsupportedError if one is not.
  Tensor Constant(int input) const;
  std::vector<int64_t> Integers(int input) const;
  Shape Axes(int input) const;
  int Axis(int input) const;

  // Its table of options, or one of defaults if it has none of this type.
  template <typename T>
  const T& Options() const {
    const void* table = nullptr;
    if constexpr (schema::OptionsTraits<T>::enum_value != schema::Options::NONE) {
      if (op_.entry->options_type() == schema::OptionsTraits<T>::enum_value) {
        table = op_.entry->options();
      }
    } else if (op_.entry->more_options_type() == schema::MoreOptionsTraits<T>::enum_value) {
      table = op_.entry->more_options();
    }
    return *static_cast<const T*>(table != nullptr ? table : EmptyTable());
  }

  // Replaces an input that holds state, if it is a variable tensor.
  void SetState(int input, Value value) const;
  void SetResults(const Values& results) const;

 private:
  static const void* EmptyTable();
  int TensorAt(int input) const;

  Scope& scope_;
  const Operator& op_;
};

// Whether a tensor holds integers of 8 or 16 bits that stand for real numbers.
bool IsQuantized(const TensorInfo& tensor);

// `x`, which holds elements of this tensor, dequantized if that is quantized.
Value AsReal(Value x, const TensorInfo& tensor);
// The scalar that stands for zero in a tensor. Null if that is a plain zero.
Value ZeroOf(const TensorInfo& tensor);

Activation ActivationOf(schema::FusedActivation fused);
Value Activate(Value x, schema::FusedActivation fused);

// One element of an integer vector: a number if that is known, else the scalar it was made from.
Size Element(Value vector, int position);

}  // namespace vivace::tflite
