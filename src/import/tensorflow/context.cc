#include "import/tensorflow/context.h"

#include <cinttypes>
#include <cstdio>

#include "base/limits.h"
#include "eval/constants.h"
#include "graph/builder.h"
#include "ops/array/slice.h"
#include "ops/control/effects.h"
#include "ops/math/unary.h"
#include "ops/random/random.h"

namespace vivace::tensorflow {

Resource& Context::ResourceNamed(std::string name) {
  Resource& resource = resources_[name];
  resource.name = std::move(name);
  return resource;
}

Value Context::ValueOf(const Item& item) {
  if (const auto* value = std::get_if<Value>(&item)) return *value;
  if (const auto* stored = std::get_if<Stored>(&item)) return Literal(ReadStored(*stored));
  if (const auto* resource = std::get_if<Resource*>(&item)) return Read(**resource);
  throw RefusalOf(item);
}

Value Context::Read(Resource& resource) {
  const auto& variable = resource.As<VariableResource>();
  if (variable.is_seed) {
    const Tensor& initial = InitialValue(resource);
    const Value shape = Ints({initial.shape().begin(), initial.shape().end()});
    return RandomBits(FreshStream(), shape, initial.dtype());
  }
  if (variable.state < 0 && variable.weight >= 0) {
    return Cast(Weight(variable.weight, *variable.value), variable.dtype);
  }
  if (variable.state < 0) return Literal(InitialValue(resource));
  return ReadVariable(variable.state, variables_[variable.state]);
}

void Context::Write(Resource& resource, const Item& item) {
  auto& variable = resource.As<VariableResource>();
  if (variable.is_seed) return;
  if (initializing_) {
    if (const auto* stored = std::get_if<Stored>(&item)) {
      variable.stored = *stored;
      variable.value.reset();
    } else {
      variable.value = KnownTensor(ValueOf(item), "a variable's first value");
    }
    resource.refusal = {};
    return;
  }
  if (variable.state < 0)
    variable.state = AddVariable({resource.name, InitialValue(resource), !variable.fixed_shape});
  WriteVariable(variable.state, variables_[variable.state], ValueOf(item));
}

int Context::AddVariable(Variable variable) {
  variables_.push_back(std::move(variable));
  return static_cast<int>(variables_.size()) - 1;
}

const Tensor& Context::InitialValue(Resource& resource) {
  if (resource.refusal) throw resource.refusal;
  auto& variable = resource.As<VariableResource>();
  if (variable.value) return *variable.value;
  // A graph that was exported without a saver finds its variables by name.
  if (!variable.stored && !store_.HasTensor(resource.name)) {
    Fail<UnsupportedError>(
        "variable {} has no saved value. Freeze the graph, or export a SavedModel",
        Quote(resource.name));
  }
  return variable.value.emplace(ReadStored(variable.stored.value_or(Stored{resource.name})));
}

Tensor Context::ReadStored(const Stored& stored) {
  Value part = Literal(store_.ReadTensor(stored.key));
  size_t next = stored.slice.rfind(' ');
  for (int axis = 0; next != std::string::npos; ++axis, next = stored.slice.find(':', next + 1)) {
    int64_t start = 0;
    int64_t length = 0;
    if (std::sscanf(&stored.slice[next + 1], "%18" SCNd64 ",%18" SCNd64, &start, &length) == 2) {
      part = Slice(part, axis, start, start + length);
    }
  }
  return KnownTensor(part, "a slice of a variable");
}

Context::Level::Level(Context& context) : context_(context) {
  CheckNesting(context.depth_ + 1, "calls of functions");
  ++context.depth_;
}

void Context::CountNode() { CheckNodeCount(++nodes_); }

Tensor KnownTensor(Value value, std::string_view role) {
  if (std::optional<Tensor> known = EvaluateLiteral(value)) return *std::move(known);
  Fail<UnsupportedError>("{} must be known at load", role);
}

}  // namespace vivace::tensorflow
