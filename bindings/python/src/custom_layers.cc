// What lets Python code build part of a graph: vivace.ops, and the custom layers that use it.

#include "custom_layers.h"

#include <atomic>

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include "arrays.h"
#include "graph/builder.h"
#include "import/keras/function_table.h"

namespace vivace::python {
namespace {

using keras::Object;

// The call of a custom layer that this thread is in, or 0.
thread_local uint64_t current_call = 0;

class CallScope {
 public:
  CallScope() {
    static std::atomic<uint64_t> calls = 0;
    current_call = ++calls;
  }
  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;
  ~CallScope() { current_call = outer_; }

 private:
  uint64_t outer_ = current_call;
};

// A value as Python holds it. Python may keep it for longer than its graph lives.
class Handle {
 public:
  explicit Handle(Value value) : value_(value) {}

  Value get() const {
    if (call_ != current_call)
      Fail<Error>("a tensor was used outside the call of the custom layer that made it");
    return value_;
  }

 private:
  Value value_;
  uint64_t call_ = current_call;
};

nb::object Wrap(Value value) { return value ? nb::cast(Handle(value)) : nb::none(); }
Value Unwrap(nb::handle handle) {
  return handle.is_none() ? Value() : nb::cast<const Handle&>(handle).get();
}

nb::list WrapAll(const Values& values) {
  nb::list list;
  for (const Value value : values) list.append(Wrap(value));
  return list;
}

// `given` has been through vivace.ops, which leaves only these kinds in it.
Object ToObject(nb::handle given) {
  if (given.is_none()) return {};
  if (nb::isinstance<Handle>(given)) return Unwrap(given);
  if (nb::isinstance<nb::bool_>(given)) return nb::cast<bool>(given);
  if (nb::isinstance<nb::int_>(given)) return nb::cast<int64_t>(given);
  if (nb::isinstance<nb::float_>(given)) return nb::cast<double>(given);
  if (nb::isinstance<nb::str>(given)) return nb::cast<std::string>(given);
  if (given.is(nb::ellipsis())) return Object::Ellipsis();
  if (!nb::isinstance<nb::list>(given) && !nb::isinstance<nb::tuple>(given)) {
    return Literal(Tensor::CopyOf(TensorOfArray(given, "an argument")));
  }
  Object::Items items;
  for (const nb::handle item : given) items.push_back(ToObject(item));
  return nb::isinstance<nb::list>(given) ? Object::List(items) : Object::Tuple(items);
}

Object ToObjectOrSlice(nb::handle given) {
  if (nb::isinstance<nb::slice>(given)) {
    return Object::Slice(ToObject(given.attr("start")), ToObject(given.attr("stop")),
                         ToObject(given.attr("step")));
  }
  if (!nb::isinstance<nb::tuple>(given)) return ToObject(given);
  Object::Items items;
  for (const nb::handle item : given) items.push_back(ToObjectOrSlice(item));
  return Object::Tuple(items);
}

nb::object FromObject(const Object& object) {
  if (object.is_none()) return nb::none();
  if (object.is_string()) return ToStr(object.AsString());
  if (object.kind() == Object::kBool) return nb::cast(object.AsBool());
  if (object.kind() == Object::kInt) return nb::cast(object.AsInt());
  if (object.kind() == Object::kFloat) return nb::cast(object.AsDouble());
  if (!object.is_sequence()) return Wrap(object.ToValue());
  nb::list items;
  for (const Object& item : object.items()) items.append(FromObject(item));
  return object.kind() == Object::kTuple ? nb::object(nb::tuple(items)) : nb::object(items);
}

nb::object CallOp(std::string_view name, const nb::tuple& positional, const nb::dict& keywords) {
  if (current_call == 0)
    Fail<Error>("vivace.ops works only inside a function given as custom_layers");
  keras::Arguments arguments;
  for (const nb::handle item : positional) arguments.positional.push_back(ToObjectOrSlice(item));
  for (const auto [key, item] : keywords)
    arguments.keywords.emplace_back(nb::cast<std::string>(key), ToObject(item));
  return FromObject(keras::CallFunction(name, arguments, keras::Version::Parse("3.15.0")));
}

nb::object ShapeOf(const Handle& handle) {
  nb::list shape;
  for (const Dim dim : handle.get().dims())
    shape.append(dim.known() ? nb::cast(dim.value()) : nb::none());
  return nb::tuple(shape);
}

keras::CustomResult CallLayer(const nb::object& function, const keras::CustomCall& call) {
  const nb::gil_scoped_acquire locked;
  const CallScope scope;
  nb::list weights;
  for (const auto& [name, value] : call.weights)
    weights.append(nb::make_tuple(ToStr(name), Wrap(value)));
  keras::CustomResult result;
  for (const nb::handle pair : function(ToStr(call.name), ToStr(call.config.Dump()), weights,
                                        WrapAll(call.inputs), WrapAll(call.masks))) {
    result.outputs.push_back(Unwrap(pair[0]));
    result.masks.push_back(Unwrap(pair[1]));
  }
  return result;
}

}  // namespace

std::shared_ptr<const CustomLayers> ToCustomLayers(const nb::dict& functions) {
  auto layers = std::make_shared<CustomLayers>();
  for (const auto [name, function] : functions) {
    // By pointer, since the importer may copy this without the GIL.
    (*layers)[nb::cast<std::string>(name)] =
        [held = std::make_shared<nb::object>(nb::borrow(function))](const keras::CustomCall& call) {
          return CallLayer(*held, call);
        };
  }
  return layers;
}

void BindOps(nb::module_& module) {
  nb::class_<Handle>(module, "Handle").def("shape", ShapeOf).def("dtype", [](const Handle& handle) {
    return NameOf(handle.get().dtype());
  });
  module.def("call_op", CallOp);
  module.def("has_op", keras::HasFunction);
}

}  // namespace vivace::python
