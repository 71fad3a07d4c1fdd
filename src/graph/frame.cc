#include "graph/frame.h"

#include "base/convert.h"

namespace vivace {
namespace {

class ConcreteInference final : public Inference {
 public:
  ConcreteInference(const Frame& frame, bool sized_by_data)
      : frame_(frame), sized_by_data_(sized_by_data) {}

  int input_count() const override { return frame_.input_count(); }
  bool has_input(int input) const override { return frame_.has_input(input); }
  bool ranked(int /*input*/) const override { return true; }
  Dims dims(int input) const override { return ToDims(frame_.input(input).shape()); }
  Dims contents(int input) const override { return ContentsOf(frame_.input(input)); }

  void Set(int output, const Dims& dims) override {
    if (sized_by_data_) return;
    Shape shape;
    for (const Dim dim : dims) shape.push_back(dim.value());
    auto& view = const_cast<TensorView&>(frame_.output(output));
    view = {view.dtype(), shape, nullptr};
  }

 private:
  const Frame& frame_;
  bool sized_by_data_;
};

}  // namespace

const TensorView& Frame::Allocate(int output, const Shape& shape) {
  TensorView& view = values_[outputs_[output]];
  view = {view.dtype(), shape, nullptr};
  view.set_data(host_.Allocate(outputs_[output], view.byte_size()));
  return view;
}

void Frame::InferShapes(const Op& op) {
  ConcreteInference shapes(*this, op.traits().sized_by_data);
  op.Infer(shapes);
}

Dims ContentsOf(const TensorView& tensor) {
  if (tensor.rank() > 1) {
    Fail<InputError>("a list of sizes has shape {}, but must be a vector", tensor.shape());
  }
  Dims contents;
  for (int64_t i = 0; i < tensor.size(); ++i) contents.push_back(IndexAt(tensor, i));
  return contents;
}

}  // namespace vivace
