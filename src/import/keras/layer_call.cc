#include "base/fail.h"
#include "base/limits.h"
#include "graph/builder.h"
#include "import/keras/layer.h"
#include "import/keras/layer_table.h"
#include "ops/math/unary.h"

namespace vivace::keras {

Value MaskOf(const Arguments& arguments, size_t index) {
  const Object::Items given = arguments.Get("mask").Flatten();
  if (index < given.size() && !given[index].is_none())
    return Cast(given[index].tensor().value, DType::kBool);
  const Object::Items inputs = arguments.Get(0, "inputs").Flatten();
  return index < inputs.size() && inputs[index].is_tensor() ? inputs[index].tensor().mask : Value();
}

Object Layer::Call(Arguments arguments) {
  // Models that call each other twice over could otherwise ask for a graph of any size.
  CheckNodeCount(++context_.calls);
  try {
    // Most such layers are reported before any is called, but not one that stands for an input.
    if (lacks_code()) Fail<UnsupportedError>("its code is not in the file");
    if (!refusal_.empty()) throw UnsupportedError(refusal_);
    const Origin origin(name_);
    const auto autocast = [&](const Object& leaf) { return Autocast(leaf); };
    for (Object& argument : arguments.positional) argument = argument.Map(autocast);
    for (auto& keyword : arguments.keywords) keyword.second = keyword.second.Map(autocast);
    // In Keras 3.0 to 3.15 the argument is saved even if it is a default, and predict overrides it.
    const bool obeys = !version().AtLeast(3) || version().AtLeast(3, 16);
    const bool outer = context_.training;
    context_.training = obeys && arguments.Get("training").Or(outer).AsBool();
    Object result = Invoke(arguments);
    context_.training = outer;
    Finish(arguments, result);
    return result;
  } catch (const Error&) {
    RethrowWithContext(fmt::format("{} ({})", class_name_, Quote(name_)));
  }
}

void Layer::RefuseTraining() const {
  if (!context_.training) return;
  Fail<UnsupportedError>("it is called with training=True, and only inference is computed");
}

Object Layer::Autocast(const Object& argument) const {
  if (!argument.is_tensor() || (kind_->traits & LayerKind::kNoAutocast)) return argument;
  KerasTensor tensor = argument.tensor();
  const DType from = tensor.value.dtype();
  const bool casts =
      IsFloat(from) || (IsInteger(from) && (kind_->traits & LayerKind::kNeedsFloats));
  if (!casts || (from == dtype() && tensor.narrow == narrow_)) return argument;
  tensor.value = Cast(tensor.value, dtype());
  tensor.narrow = narrow_;
  return tensor;
}

Object Layer::Invoke(const Arguments& arguments) {
  if (kind_->traits & LayerKind::kDiffersInTraining) RefuseTraining();
  if (kind_->call.general != nullptr) return kind_->call.general(*this, arguments);
  const Object::Items inputs = arguments.Get(0, "inputs").Flatten();
  if (inputs.size() != 1) Fail<FormatError>("it takes one input, but is given {}", inputs.size());
  const KerasTensor& input = inputs[0].tensor();
  const Value x = kind_->traits & LayerKind::kMapsRagged ? input.value : inputs[0].ToValue();
  return KerasTensor{.value = kind_->call.simple(*this, x), .splits = input.splits};
}

void Layer::Finish(const Arguments& arguments, const Object& result) {
  const Object::Items outputs = result.Flatten();
  const unsigned keeps =
      LayerKind::kKeepsMask | (version().AtLeast(3) ? LayerKind::kKeepsMaskInKeras3 : 0U);
  if ((kind_->traits & keeps) && !outputs.empty() && !outputs[0].tensor().mask) {
    outputs[0].tensor().mask = MaskOf(arguments);
  }
  output_shapes_.clear();
  for (const Object& output : outputs) {
    if (!output.is_tensor()) continue;
    KerasTensor& tensor = output.tensor();
    if (narrow_ && !(kind_->traits & LayerKind::kNoAutocast) && tensor.value.dtype() == dtype()) {
      tensor.narrow = narrow_;
    }
    if (!first_output_) first_output_ = tensor;
    output_shapes_.push_back(SpecOf(name_, tensor.value).shape);
  }
}

}  // namespace vivace::keras
