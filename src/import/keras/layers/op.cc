#include "import/keras/layers/op.h"

#include <algorithm>
#include <cstdlib>

#include "import/keras/function_table.h"
#include "import/keras/layers/common.h"
#include "import/keras/ragged.h"
#include "text/base64.h"

// The layers that Keras makes when a function is called on a model's tensors.
namespace vivace::keras {
namespace {

// The result is as narrow as the float arguments were.
Object Apply(const Layer& layer, const std::string& function, const Arguments& arguments) {
  std::optional<DType> narrow;
  bool has_wide = function.ends_with("ast");  // A cast names its own type.
  for (const Object& leaf : Object::List(arguments.positional).Flatten()) {
    if (!leaf.is_tensor() || !IsFloat(leaf.tensor().value.dtype())) continue;
    narrow = leaf.tensor().narrow;
    has_wide |= !narrow;
  }
  Object result = CallFunction(function, arguments, layer.version());
  for (const Object& leaf : result.Flatten()) {
    if (!has_wide && leaf.is_tensor() && leaf.tensor().value.dtype() == DType::kFloat32)
      leaf.tensor().narrow = narrow;
  }
  return result;
}

void RequireFunction(const std::string& function) {
  if (!HasFunction(function))
    Fail<UnsupportedError>("the function {} is not computed", Quote(function));
}

std::string OperationName(const Layer& layer) {
  const Json& module = layer.entry()["module"];
  const std::string name = SnakeCase(layer.class_name());
  const bool is_image = module == "keras.src.ops.image" || name == "resize";
  return (is_image ? "ops.image." : "ops.") + name;
}

// Keras 3. What was not a tensor in the call is mostly in the config.
Object Operation(Layer& layer, const Arguments& given) {
  Arguments arguments = given;
  const std::string function = OperationName(layer);
  for (const auto& [key, value] : layer.config().AsObject()) {
    if (key == "subscripts") {
      arguments.positional.insert(arguments.positional.begin(), value.AsString());
    } else if (key != "dtype" || !value.is_object()) {  // Not the policy that some releases add.
      arguments.keywords.emplace_back(key, Object::FromJson(value));
    }
  }
  return Apply(layer, function, arguments);
}

// TensorFlow 2.4 to 2.15.
std::string LambdaName(const Layer& layer) { return "tf." + layer.Option("function").AsString(); }
Object OpLambda(Layer& layer, const Arguments& arguments) {
  return Apply(layer, LambdaName(layer), arguments);
}
void BuildOpLambda(Layer& layer) { RequireFunction(LambdaName(layer)); }

Value ToTensor(const KerasTensor& ragged, const Arguments& arguments) {
  auto [x, real] = PadRows(ragged.value, ragged.splits[0]);
  while (real.rank() < x.rank()) real = ExpandDims(real, -1);
  const Value fill = arguments.Get(0, "default_value")
                         .Or(x.dtype() == DType::kString ? Object("") : 0)
                         .ToValue(x.dtype());
  x = Select(real, x, fill);
  const Object shape = arguments.Get(2, "shape");
  for (int axis = 0; !shape.is_none() && axis < std::ssize(shape.items()); ++axis) {
    if (shape.items()[axis].is_none()) continue;
    const int64_t size = shape.items()[axis].AsInt();
    std::vector<Size> after(x.rank(), 0);
    after[ResolveAxis(axis, x.rank())] = Maximum(Int(size) - SizeOf(x, axis), Int(0));
    Shape declared = DeclaredShape(x.dims());
    declared[axis] = size;
    x = Pad(x, Ints(std::vector<int64_t>(x.rank())), MakeShape(after), PadMode::kConstant, fill);
    x = EnsureShape(Slice(x, axis, 0, size), declared);
  }
  return x;
}

// A method or a property of a ragged tensor.
Object RaggedMember(Layer& layer, const Arguments& given) {
  const KerasTensor x = given.Get(0).tensor();
  Arguments arguments{given.Get("args").Or(Object::Tuple({})).items()};
  if (const Object keywords = given.Get("kwargs"); !keywords.is_none()) {
    for (size_t i = 0; i < keywords.keys().size(); ++i)
      arguments.keywords.emplace_back(keywords.keys()[i], keywords.items()[i]);
  }
  const Object member = layer.Option("attr_name");
  if (x.splits.size() != 1) Fail<UnsupportedError>("it is computed only for one ragged axis");
  if (member == "to_tensor") return ToTensor(x, arguments);
  if (member == "values" || member == "flat_values") return x.value;
  if (member == "row_splits") return x.splits[0];
  if (member == "row_lengths" && arguments.Get(0, "axis").Or(1).AsInt() == 1) {
    return Slice(x.splits[0], 0, 1) - Slice(x.splits[0], 0, 0, -1);
  }
  Fail<UnsupportedError>("{} is not computed", Quote(member.AsString()));
}

// The usual layout stands for None, which every function takes.
Object DecodeText(std::string_view base64) {
  TextPool pool;
  TextWriter writer(pool);
  AppendFromBase64(base64, writer);
  const std::string text(writer.Finish());
  return text == "NHWC" ? Object() : text;
}

// An AttrValue in protobuf's JSON, where a 64-bit integer is a string.
Object DecodeAttribute(const Json& attribute) {
  const auto integers = [](const Json& json) {
    return Object::FromJson(json).Map([](const Object& number) -> Object {
      return number.is_string() ? int64_t{std::strtoll(number.AsString().c_str(), nullptr, 10)}
                                : number.AsInt();
    });
  };
  if (attribute.Find("list"))
    return attribute["list"].Find("i") ? integers(attribute["list"]["i"]) : Object();
  if (attribute.Find("i")) return integers(attribute["i"]);
  if (attribute.Find("s")) return DecodeText(attribute["s"].AsString());
  if (!attribute.Find("type"))
    return Object::FromJson(attribute.Find("b") ? attribute["b"] : attribute["f"]);
  std::string dtype = attribute["type"].AsString();
  std::transform(dtype.begin(), dtype.end(), dtype.begin(),
                 [](char c) { return c >= 'A' && c <= 'Z' ? c + 32 : c; });
  return dtype.substr(dtype.find('_') + 1);
}

// TensorFlow 1.14 to 2.3: one node of a graph, whose constant inputs are kept apart by position.
std::string RawName(const Layer& layer) {
  return "raw." + layer.config().At("node_def").At("op").AsString();
}

Object TensorFlowOpLayer(Layer& layer, const Arguments& given) {
  Object::Items tensors = given.Get(0).Flatten();
  std::reverse(tensors.begin(), tensors.end());
  Arguments arguments;
  for (size_t i = 0;; ++i) {
    if (const Json* constant = layer.config()["constants"].Find(std::to_string(i))) {
      arguments.positional.push_back(Object::FromJson(*constant));
    } else if (tensors.empty()) {
      break;
    } else {
      arguments.positional.push_back(tensors.back());
      tensors.pop_back();
    }
  }
  if (const Json* attributes = layer.config()["node_def"].Find("attr")) {
    for (const auto& [name, value] : attributes->AsObject()) {
      // Capitals name the types and counts of the inputs, which those tell themselves.
      const bool is_implied =
          name != "DstT" && (name[0] == '_' || (name[0] >= 'A' && name[0] <= 'Z'));
      if (!is_implied) arguments.keywords.emplace_back(name, DecodeAttribute(value));
    }
  }
  return Apply(layer, RawName(layer), arguments);
}

constexpr LayerKind kLayers[] = {
    {"InstanceMethod", RaggedMember, kNoAutocast},
    {"InstanceProperty", RaggedMember, kNoAutocast},
    {"SlicingOpLambda", OpLambda, kNoAutocast, BuildOpLambda},
    {"TFOpLambda", OpLambda, kNoAutocast, BuildOpLambda},
    {"TensorFlowOpLayer", TensorFlowOpLayer, kNoAutocast,
     [](Layer& layer) { RequireFunction(RawName(layer)); }},
};

}  // namespace

LayerTable OpLayers() { return kLayers; }

const LayerKind* OperationKindOf(const Layer& layer) {
  static constexpr LayerKind kOperation = {
      "", Operation, kNoAutocast, [](Layer& node) { RequireFunction(OperationName(node)); }};
  if (!layer.version().AtLeast(3) || layer.config().Find("trainable")) return nullptr;
  // An HDF5 file names no modules, and there Add the op and Add the layer differ only as above.
  const Json& module = layer.entry()["module"];
  const bool is_operation = module.is_string() && module.AsString().starts_with("keras.src.ops");
  return is_operation || HasFunction(OperationName(layer)) ? &kOperation : nullptr;
}

}  // namespace vivace::keras
