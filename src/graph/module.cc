#include "graph/module.h"

namespace vivace {

Tensor Source::Part::Read() const {
  if (!unpack) return value;
  Tensor tensor = Tensor::Uninitialized(DType::kFloat32, value.shape());
  unpack(tensor.data<float>());
  return tensor;
}

int Source::Add(std::string name, Tensor value) {
  parts.push_back({std::move(name), std::move(value)});
  return static_cast<int>(parts.size()) - 1;
}

int Source::AddText(std::string name, std::string_view text) {
  const Shape shape = {static_cast<int64_t>(text.size())};
  return Add(std::move(name), Tensor::CopyOf({DType::kUInt8, shape, text.data()}));
}

const Source::Part& Source::At(int64_t place) const {
  if (place < 0 || place >= std::ssize(parts)) Fail<FormatError>("the model has no part {}", place);
  return parts[place];
}

int Source::Find(std::string_view name) const {
  for (size_t i = 0; i < parts.size(); ++i) {
    if (parts[i].name == name) return static_cast<int>(i);
  }
  return -1;
}

std::string_view Source::Text(std::string_view name) const {
  const int place = Find(name);
  if (place < 0 || parts[place].value.dtype() != DType::kUInt8) {
    Fail<FormatError>("the model has no part {}", Quote(name));
  }
  const Tensor& bytes = parts[place].value;
  return {reinterpret_cast<const char*>(bytes.bytes()), bytes.byte_size()};
}

TensorSpec SpecOf(std::string name, Value value) {
  TensorSpec spec{.name = std::move(name), .dtype = value.dtype()};
  if (value.ranked()) spec.shape = DeclaredShape(value.dims());
  if (value.info().quantization) spec.quantization = *value.info().quantization;
  return spec;
}

size_t TensorCount(const std::vector<TensorSpec>& specs) {
  size_t count = 0;
  for (const TensorSpec& spec : specs) count += 1 + spec.ragged_rank;
  return count;
}

Nesting FlatNesting(size_t outputs) {
  if (outputs == 1) return {};
  Nesting list{.kind = Nesting::kList};
  for (size_t i = 0; i < outputs; ++i) list.children.push_back({.output = static_cast<int>(i)});
  return list;
}

}  // namespace vivace
