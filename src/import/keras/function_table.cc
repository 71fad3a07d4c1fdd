#include "import/keras/function_table.h"

#include <algorithm>
#include <map>

#include "base/fail.h"
#include "import/keras/function_arguments.h"
#include "import/keras/layer_table.h"
#include "ops/math/unary.h"

namespace vivace::keras {
namespace {

const std::map<std::string_view, const FunctionKind*>& Kinds() {
  static const auto kKinds = [] {
    std::map<std::string_view, const FunctionKind*> kinds;
    for (const FunctionTable table : {
             ActivationFunctions(),
             ArithmeticFunctions(),
             CreationFunctions(),
             ImageFunctions(),
             IndexingFunctions(),
             NetworkFunctions(),
             OrderingFunctions(),
             ProductFunctions(),
             RandomFunctions(),
             ReductionFunctions(),
             ShapingFunctions(),
         }) {
      for (const FunctionKind& kind : table) {
        for (const std::string_view name : Words(kind.names, ' ')) kinds[name] = &kind;
      }
    }
    return kinds;
  }();
  return kKinds;
}

std::string Canonical(std::string name) {
  // Applied in this order, each to the result of those before.
  constexpr std::pair<std::string_view, std::string_view> kPrefixes[] = {
      {"tensorflow.", "tf."},
      // TensorFlow 1 resizes on another grid, so it must not be taken for this one.
      {"tf.compat.v1.image.resize_", "tf.image.resize_"},
      {"tf.compat.v1.linalg.transpose", "tf.matrix_transpose"},
      {"tf.compat.v1.image.", "tf1.image."},
      {"tf.compat.v1.", "tf."},
      {"tf.compat.v2.", "tf."},
      {"tf.keras.", "keras."},
      {"keras.backend.", "K."},
      {"backend.", "K."},
      {"keras.", ""},
      {"tf.math.", "tf."},
      {"tf.nn.", "tf."},
      {"tf.linalg.", "tf."},
      {"tf.dtypes.", "tf."},
      {"tf.raw_ops.", "raw."},
      {"tf.__operators__.", "operator."},
      {"tf.random_", "tf.random."},
      {"ops.numpy.", "ops."},
      {"ops.nn.", "ops."},
      {"ops.linalg.", "ops."}};
  for (const auto& [from, to] : kPrefixes) {
    if (name.starts_with(from)) name.replace(0, from.size(), to);
  }
  return name;
}

const FunctionKind* Find(std::string_view dotted) {
  if (dotted == "tf.compat.v1.where") return Find("raw.Select");  // It does not broadcast.
  const std::string name = Canonical(std::string(dotted));
  if (const auto exact = Kinds().find(name); exact != Kinds().end()) return exact->second;
  const size_t dot = name.find('.');
  const std::string library = name.substr(0, dot);
  const std::string bare = name.substr(dot + 1);
  if (library == "raw") return Find("tf." + SnakeCase(bare));
  const bool is_known =
      library == "tf" || library == "K" || library == "ops" || library == "activations";
  const auto shared = Kinds().find(bare);
  return is_known && bare.find('.') == std::string::npos && shared != Kinds().end() ? shared->second
                                                                                    : nullptr;
}

bool IsElementwise(const FunctionKind& kind) {
  const auto is_in = [&](FunctionTable table) {
    return std::any_of(table.begin(), table.end(), [&](const auto& row) { return &row == &kind; });
  };
  return (is_in(ArithmeticFunctions()) || is_in(ActivationFunctions())) &&
         kind.parameters.find("axis") == std::string_view::npos;
}

// Works on the flat values of ragged operands, which must share their rows.
Object ApplyToRagged(const FunctionKind& kind, Call call, const KerasTensor& ragged) {
  for (Object& argument : call.arguments) {
    if (argument.is_ragged() && argument.tensor().splits == ragged.splits) {
      argument = argument.tensor().value;
    } else if ((argument.is_tensor() || argument.is_sequence()) &&
               argument.ToValue().rank() >= ragged.value.rank()) {
      Fail<UnsupportedError>("a dense tensor is not broadcast over ragged rows");
    }
  }
  return KerasTensor{.value = kind.call(call).ToValue(), .splits = ragged.splits};
}

DType Wider(DType a, DType b) {
  if (a == b || b == DType::kBool || (IsFloat(a) && !IsFloat(b))) return a;
  if (a == DType::kBool || (IsFloat(b) && !IsFloat(a))) return b;
  if (SizeOf(a) == SizeOf(b)) return IsFloat(a) ? DType::kFloat32 : DType::kInt32;
  return SizeOf(a) > SizeOf(b) ? a : b;
}

}  // namespace

bool HasFunction(std::string_view name) { return Find(name) != nullptr; }

Object CallFunction(std::string_view name, const Arguments& arguments, const Version& version) {
  const FunctionKind* kind = Find(name);
  if (kind == nullptr) Fail<UnsupportedError>("the function {} is not computed", Quote(name));
  try {
    const std::string_view own = OwnParameters(Canonical(std::string(name)),
                                               name.find(".compat.v1.") != std::string_view::npos);
    const Call call{Bind(kind->parameters, own, arguments), version};
    for (const Object& argument : call.arguments) {
      if (argument.is_ragged() && IsElementwise(*kind))
        return ApplyToRagged(*kind, call, argument.tensor());
    }
    return kind->call(call);
  } catch (const Error&) {
    RethrowWithContext(name);
  }
}

std::vector<std::string> FunctionNames() {
  std::vector<std::string> names;
  for (const auto& kind : Kinds()) names.emplace_back(kind.first);
  return names;
}

Value Call::floats(size_t i) const {
  const Value x = arguments[i].ToValue(DType::kFloat32);
  return IsFloat(x.dtype()) ? x : Cast(x, DType::kFloat32);
}

Values Promoted(const Object::Items& operands) {
  std::optional<DType> dtype;
  for (const Object& operand : operands) {
    if (!operand.is_tensor()) continue;
    dtype = Wider(dtype.value_or(DType::kBool), operand.tensor().value.dtype());
  }
  for (const Object& operand : operands) {
    if (operand.is_tensor() || (dtype && (IsFloat(*dtype) || operand.Flatten().empty()))) continue;
    const DType natural = operand.ToValue().dtype();
    if (!dtype || dtype == DType::kBool || IsFloat(natural)) dtype = natural;
  }
  Values values;
  for (const Object& operand : operands) values.push_back(Cast(operand.ToValue(dtype), *dtype));
  return values;
}

}  // namespace vivace::keras
