#include "import/keras/lambda/names.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "base/fail.h"
#include "import/keras/function_table.h"
#include "import/keras/lambda/applications.h"
#include "import/keras/lambda/operators.h"

namespace vivace::keras::lambda {
namespace {

using Pair = std::pair<std::string_view, std::string_view>;

constexpr Pair kLibraries[] = {{"tensorflow", "tf"},
                               {"keras", "keras"},
                               {"tf_keras", "keras"},
                               {"numpy", "np"},
                               {"math", "math"}};
constexpr Pair kAliases[] = {{"tf", "tf"},
                             {"K", "keras.backend"},
                             {"backend", "keras.backend"},
                             {"ops", "keras.ops"},
                             {"activations", "keras.activations"},
                             {"np", "np"}};

std::string_view First(std::string_view path) { return path.substr(0, path.find('.')); }
std::string_view Last(std::string_view path) { return path.substr(path.rfind('.') + 1); }
bool Contains(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

// A size that is not known at load is a tensor, where Keras has None or the size in that call.
Object ShapeOfTensor(const Object& x, const Version& version) {
  return CallFunction("ops.shape", {{x}}, version);
}

Object ToInteger(const Object& x, const Version& /*version*/) {
  if (x.is_tensor() && IsInteger(x.ToValue().dtype())) return x;
  return x.kind() == Object::kInt ? x : Object(Object(std::trunc(x.AsDouble())).AsInt());
}

Object SumOf(const Object& terms, const Version& version) {
  if (!terms.is_sequence()) Fail<UnsupportedError>("sum is computed only for a list");
  Object sum = 0;
  for (const Object& term : terms.items())
    sum = Operate(cpython::Instruction::kAdd, sum, term, version);
  return sum;
}

// The built-in functions, each of one argument.
constexpr std::pair<std::string_view, Object (*)(const Object&, const Version&)> kBuiltIns[] = {
    {"abs",
     [](const Object& x, const Version& version) {
       if (x.is_tensor()) return CallFunction("tf.abs", {{x}}, version);
       return x.AsDouble() < 0 ? Negate(x, version) : x;
     }},
    {"float", [](const Object& x, const Version&) { return Object(x.AsDouble()); }},
    {"int", ToInteger},
    {"len",
     [](const Object& x, const Version&) {
       return Object(x.is_tensor() ? x.ToValue().size(0) : std::ssize(x.items()));
     }},
    {"list", [](const Object& x, const Version&) { return Object::List(ItemsOf(x)); }},
    {"sum", SumOf},
    {"tuple", [](const Object& x, const Version&) { return Object::Tuple(ItemsOf(x)); }},
};

// Those of math and NumPy, for a plain number.
constexpr std::pair<std::string_view, double (*)(double)> kMathFunctions[] = {
    {"exp", [](double x) { return std::exp(x); }},
    {"log", [](double x) { return std::log(x); }},
    {"sqrt", [](double x) { return std::sqrt(x); }},
};

template <typename Table>
auto Find(const Table& table, std::string_view name) {
  const auto found = std::find_if(std::begin(table), std::end(table),
                                  [&](const auto& row) { return row.first == name; });
  return found == std::end(table) ? nullptr : &found->second;
}

}  // namespace

std::string PathOfGlobal(std::string_view name) {
  if (const auto* path = Find(kAliases, name)) return std::string(*path);
  if (const auto* path = Find(kLibraries, name)) return std::string(*path);
  if (Find(kBuiltIns, name) != nullptr || name == "True" || name == "False")
    return std::string(name);
  Fail<UnsupportedError>("it uses the global {}, whose value is not in the file", Quote(name));
}

std::string PathOfModule(std::string_view module) {
  const auto* library = Find(kLibraries, First(module));
  if (library == nullptr) Fail<UnsupportedError>("it imports {}", Quote(module));
  return fmt::format("{}{}", *library, module.substr(First(module).size()));
}

std::optional<std::string> PathOfLibraryFunction(std::string_view module, std::string_view name) {
  const std::string_view library = First(module);
  if (library != "keras" && library != "tf_keras" && library != "tensorflow") return std::nullopt;
  if (name.ends_with("_v2")) name.remove_suffix(3);
  if (Contains(module, "applications."))
    return fmt::format("keras.applications.{}.{}", Last(module), name);
  if (Contains(module, "keras") && Contains(module, ".activations"))
    return fmt::format("keras.activations.{}", name);
  if (Contains(module, "keras") && module.ends_with("backend"))
    return fmt::format("keras.backend.{}", name);
  if (Contains(module, ".ops")) {
    return fmt::format("{}.{}{}", library == "tensorflow" ? "tf" : "keras.ops",
                       Contains(module, "image") ? "image." : "", name);
  }
  return fmt::format("{}.{}", PathOfModule(module), name);
}

Object ValueAt(std::string_view path) {
  const std::string_view name = Last(path);
  if (path == "float") return "float32";
  if (path == "int") return "int32";
  if (name == "newaxis") return {};
  if (name == "pi") return std::numbers::pi;
  if (name == "e") return std::numbers::e;
  if (name == "inf") return std::numeric_limits<double>::infinity();
  if (DTypeNamed(name)) return std::string(name);
  if (Contains(path, "ResizeMethod.")) {
    std::string method(name.substr(0, name.find('_')));
    for (char& letter : method) letter |= 0x20;
    return method;
  }
  Fail<UnsupportedError>("it uses {} as a value", Quote(path));
}

Object CallAt(std::string_view path, const Arguments& arguments, const Version& version) {
  const Object first = arguments.Get(0);
  if (arguments.positional.size() == 1 && arguments.keywords.empty()) {
    if (const auto* built_in = Find(kBuiltIns, path)) return (*built_in)(first, version);
    if (path == "np.array" && first.is_sequence()) return first.ToValue();
    if (path.ends_with("backend.int_shape")) return ShapeOfTensor(first, version);
    const auto* math =
        First(path) == "math" || First(path) == "np" ? Find(kMathFunctions, Last(path)) : nullptr;
    if (math != nullptr && first.is_number()) return (*math)(first.AsDouble());
    if (Contains(path, "keras.applications.") && Last(path) == "preprocess_input") {
      return PreprocessInput(Last(path.substr(0, path.rfind('.'))), first.ToValue());
    }
  }
  return CallFunction(path, arguments, version);
}

Object AttributeOf(const Object& owner, std::string_view name, const Version& version) {
  if (owner.is_tensor()) {
    if (name == "shape") return ShapeOfTensor(owner, version);
    if (name == "ndim") return owner.ToValue().rank();
    if (name == "dtype") return std::string(NameOf(owner.tensor().value.dtype()));
  }
  // Of a TensorShape, a Dimension and a DType.
  if (owner.is_sequence() && (name == "rank" || name == "ndims")) return std::ssize(owner.items());
  if (owner.is_number() && name == "value") return owner;
  if (owner.is_string() && (name == "base_dtype" || name == "name")) return owner;
  Fail<UnsupportedError>("the attribute {} is not computed", Quote(name));
}

Object CallMethod(const Object& owner, std::string_view name, const Arguments& arguments,
                  const Version& version) {
  if (arguments.positional.empty() && arguments.keywords.empty()) {
    if (name == "get_shape") return AttributeOf(owner, "shape", version);
    if (name == "as_list") return Object::List(owner.items());
  }
  Fail<UnsupportedError>("the method {} is not computed", Quote(name));
}

}  // namespace vivace::keras::lambda
