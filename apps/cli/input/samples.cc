#include "input/samples.h"

#include <algorithm>
#include <random>

#include "base/convert.h"
#include "base/fail.h"
#include "input/feed.h"

namespace vivace::cli {
namespace {

constexpr std::string_view kWords[] = {"the", "a", "is", "not", "very", "good", "bad", "and"};

// Whole numbers are below `ids`.
Tensor RandomTensor(const TensorSpec& spec, const Shape& shape, bool whole, uint32_t ids,
                    std::mt19937& random) {
  if (spec.dtype == DType::kString) {
    std::vector<std::string> texts(ElementCount(shape));
    for (std::string& text : texts) {
      for (int i = 0; i < 5; ++i)
        text.append(i > 0 ? " " : "") += kWords[random() % std::size(kWords)];
    }
    return Tensor::OfStrings(shape, texts);
  }
  const Tensor numbers = Tensor::Uninitialized(DType::kFloat64, shape);
  for (double& number : numbers.values<double>()) {
    const auto bits = static_cast<uint32_t>(random());
    if (spec.quantization) {
      number = bits % 256;  // Converting to int8 wraps this.
    } else if (spec.dtype == DType::kBool) {
      number = bits % 2;
    } else {
      number = whole || IsInteger(spec.dtype) ? bits % ids : bits * 0x1p-32;
    }
  }
  return Converted(numbers, spec.dtype);
}

std::vector<Tensor> RandomInputs(const Subject& subject, int64_t rows, int64_t size, uint32_t ids) {
  // Keras declares an input as float32 by default, even if it holds the ids of an embedding.
  const Inspector inspector = subject.inspector();
  const bool embeds = std::ranges::count(inspector.layers(), "Embedding", &LayerSummary::kind) > 0;
  std::mt19937 random(0);
  std::vector<Tensor> tensors;
  for (const TensorSpec& spec : subject.signature().inputs) {
    Shape shape = spec.shape.value_or(Shape{kAnySize});
    for (int axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] == kAnySize) shape[axis] = axis == 0 ? rows : size;
    }
    Shape flat = shape.From(std::min(spec.ragged_rank, shape.size()));
    if (spec.ragged_rank > 0) flat[0] = ElementCount(shape.Sub(0, spec.ragged_rank + 1));
    tensors.push_back(RandomTensor(spec, flat, embeds && shape.size() <= 2, ids, random));
    for (int axis = 1; axis <= spec.ragged_rank; ++axis) {
      std::vector<int64_t> splits(ElementCount(shape.Sub(0, axis)) + 1);
      for (int64_t i = 0; i < std::ssize(splits); ++i) splits[i] = i * shape[axis];
      tensors.push_back(Tensor::Of<int64_t>({std::ssize(splits)}, splits));
    }
  }
  return tensors;
}

std::vector<Tensor> MadeUpInputs(const Subject& subject, int64_t rows, int64_t size) {
  for (uint32_t ids = 10'000;; ids = ids > 10 ? ids / 10 : ids / 4) {
    std::vector<Tensor> tensors = RandomInputs(subject, rows, size, std::max(ids, 1U));
    try {
      subject.model().NewSession().Run(Views(tensors), subject.place());
      return tensors;
    } catch (const InputError& error) {
      if (ids > 1) continue;  // An id may be past the end of a table.
      Fail<InputError>("{}\nThose inputs were made up. Give input files, or another --size.",
                       error.what());
    }
  }
}

}  // namespace

std::vector<Tensor> SampleInputs(const Subject& subject, const InputOptions& options,
                                 int64_t rows) {
  if (subject.fixed_rows() > 0) rows = subject.fixed_rows();
  if (options.files.empty()) return MadeUpInputs(subject, rows, options.size);
  std::optional<Batch> batch = Feed(subject, options, rows).Next();
  if (!batch) Fail<InputError>("{}: it has no rows", options.files[0]);
  if (!batch->rows.empty()) {
    for (size_t i = 0; std::ssize(batch->rows) < rows; ++i)
      batch->rows.push_back(Row(batch->rows[i]));
    batch->tensors = Stack(subject.signature(), batch->rows);
  }
  subject.model().NewSession().Run(Views(batch->tensors), subject.place());
  return WithDeclaredTypes(subject.signature(), std::move(batch->tensors));
}

Workload SampleWorkload(const Subject& subject, const InputOptions& options, int64_t rows) {
  Workload workload = {1, SampleInputs(subject, options, std::max<int64_t>(rows, 1))};
  const std::vector<Tensor>& inputs = workload.inputs;
  if (!inputs.empty() && inputs[0].rank() > 0) {
    const bool ragged = subject.signature().inputs[0].ragged_rank > 0;
    workload.rows = ragged ? inputs[1].size() - 1 : inputs[0].dim(0);
  }
  if (rows > 0 && rows != workload.rows) {
    throw UsageError(fmt::format("the model's batch size is fixed at {}", workload.rows));
  }
  return workload;
}

std::vector<Tensor> WithDeclaredTypes(const Signature& signature, std::vector<Tensor> inputs) {
  Tensor* tensor = inputs.data();
  for (const TensorSpec& spec : signature.inputs) {
    *tensor = Converted(*tensor, spec.dtype);
    tensor += 1 + spec.ragged_rank;
  }
  return inputs;
}

}  // namespace vivace::cli
