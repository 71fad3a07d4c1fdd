#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "import/keras/object.h"
#include "import/keras/version.h"

// The functions of TensorFlow and Keras that a model may call on tensors, outside any layer.
namespace vivace::keras {

// `name` is dotted, as Python code would spell it: "tf.math.reduce_sum", "K.mean", "ops.relu",
// "keras.ops.relu", "tf.keras.backend.mean", "tf.raw_ops.AddV2". Python's operators are
// "operator.add", "operator.getitem" and so on. Arguments may be tensors or constants.
bool HasFunction(std::string_view name);
// Throws UnsupportedError for an unknown function, and for an argument that it does not compute.
Object CallFunction(std::string_view name, const Arguments& arguments, const Version& version);

// Those with no prefix are in any of tf, K, ops and activations that has them. Sorted.
std::vector<std::string> FunctionNames();

// The arguments of a call, in the order of the function's parameters.
struct Call {
  const Object& operator[](size_t i) const { return arguments[i]; }
  Value value(size_t i) const { return arguments[i].ToValue(); }
  Value floats(size_t i) const;  // As a float tensor, casting others to float32.

  Object::Items arguments;
  Version version;
};

// A row in the table of functions.
struct FunctionKind {
  // Parted by spaces, each with a prefix of tf, K, ops, activations, operator or raw, or none.
  // TensorFlow's math, nn and linalg modules count as tf.
  std::string_view names;
  // Parted by spaces, as in "x|input axis=-1 keepdims". A bar parts the names that one parameter
  // has in different libraries. A default is JSON, and None if none is given. "*rest" collects.
  // A function whose parameters come in another order has a row in function_arguments.cc.
  std::string_view parameters;
  Object (*call)(const Call&);
};

using FunctionTable = std::span<const FunctionKind>;

// One for each file of functions/.
FunctionTable ActivationFunctions();
FunctionTable ArithmeticFunctions();
FunctionTable CreationFunctions();
FunctionTable ImageFunctions();
FunctionTable IndexingFunctions();
FunctionTable NetworkFunctions();
FunctionTable OrderingFunctions();
FunctionTable ProductFunctions();
FunctionTable RandomFunctions();
FunctionTable ReductionFunctions();
FunctionTable ShapingFunctions();

// The operands in one dtype. Numbers take that of the tensors, unless they are floats and those
// are not. Tensors that differ are promoted as in Keras 3.
Values Promoted(const Object::Items& operands);

}  // namespace vivace::keras
