#include "import/tflite/resources.h"

#include "base/convert.h"
#include "eval/constants.h"
#include "graph/builder.h"
#include "import/tflite/constant.h"
#include "ops/control/effects.h"

namespace vivace::tflite {
namespace {

Tensor Constant(Value value, std::string_view role) {
  std::optional<Tensor> tensor = EvaluateLiteral(value);
  if (!tensor) Fail<UnsupportedError>("{} must be constant", role);
  return *std::move(tensor);
}

}  // namespace

int Resources::Find(const std::string& name) {
  const auto [place, is_new] = by_name_.try_emplace(name, static_cast<int>(resources_.size()));
  if (is_new) resources_.push_back({name});
  return place->second;
}

Value Resources::Handle(const std::string& name) { return Int(Find(name)); }

Resources::Resource& Resources::Resolve(Value handle) {
  const std::vector<int64_t> id = ToInts(Constant(handle, "the choice of a variable or table"));
  if (id.size() != 1 || static_cast<size_t>(id[0]) >= resources_.size()) {
    Fail<FormatError>("its first input is not a variable or a table");
  }
  return resources_[id[0]];
}

Variable& Resources::VariableOf(Resource& resource) {
  if (resource.variable < 0) {
    resource.variable = static_cast<int>(variables_.size());
    variables_.push_back({resource.name, resource.initial.value()});
  }
  return variables_[resource.variable];
}

Value Resources::Read(Value handle, const TensorInfo& declared) {
  Resource& resource = Resolve(handle);
  if (!resource.initial) resource.initial = InitialState(declared);
  resource.read |= !initializing_;
  if (resource.variable < 0 || initializing_) return Literal(*resource.initial);
  return ReadVariable(resource.variable, variables_[resource.variable]);
}

void Resources::Assign(Value handle, Value value) {
  Resource& resource = Resolve(handle);
  if (initializing_) {
    resource.initial = Constant(value, "a variable's initial value");
    if (resource.variable >= 0) variables_[resource.variable].initial = *resource.initial;
    revised_ |= resource.read || resource.variable >= 0;
    return;
  }
  if (!resource.initial) resource.initial = Tensor::Zeros(value.dtype(), {0});
  revised_ |= resource.read && resource.variable < 0;
  Variable& variable = VariableOf(resource);
  if (!variable.resizable && value.shape() != variable.initial.shape()) {
    variable.resizable = revised_ = true;
  }
  WriteVariable(resource.variable, variable, value);
}

void Resources::Initialize(FunctionRef<void()> build) {
  const bool before = std::exchange(initializing_, true);
  try {
    build();
  } catch (...) {
    initializing_ = before;
    throw;
  }
  initializing_ = before;
}

Value Resources::ReadState(const std::string& name, const TensorInfo& tensor) {
  Resource& resource = resources_[Find(name)];
  if (!resource.initial) resource.initial = InitialState(tensor);
  Variable& variable = VariableOf(resource);
  variable.transient = true;
  return ReadVariable(resource.variable, variable);
}

void Resources::WriteState(const std::string& name, Value value) {
  const int id = resources_[Find(name)].variable;
  WriteVariable(id, variables_.at(id), value);
}

void Resources::FillTable(Value handle, Value keys, Value values) {
  Resource& resource = Resolve(handle);
  if (resource.table) return;  // As in TensorFlow Lite, only the first filling counts.
  resource.table = std::make_shared<const LookupTable>(Constant(keys, "a table's keys"),
                                                       Constant(values, "a table's values"));
}

std::shared_ptr<const LookupTable> Resources::Table(Value handle) {
  const Resource& resource = Resolve(handle);
  if (!resource.table) Fail<FormatError>("its table is never filled");
  return resource.table;
}

}  // namespace vivace::tflite
