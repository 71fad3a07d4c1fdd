#include "runtime/pieces.h"

#include <algorithm>

#include "base/convert.h"
#include "runtime/inputs.h"

namespace vivace {
namespace {

TensorView RowsOf(const TensorView& tensor, int64_t first, int64_t count) {
  Shape shape = tensor.shape();
  const size_t row_bytes = shape[0] > 0 ? tensor.byte_size() / shape[0] : 0;
  shape[0] = count;
  return {tensor.dtype(), shape, tensor.bytes() + first * row_bytes};
}

}  // namespace

int64_t RowCount(const Signature& signature, std::span<const TensorView> inputs) {
  int64_t rows = -1;
  for (const TensorSpec& spec : signature.inputs) {
    if (inputs[0].rank() == 0) return 0;
    const int64_t count = spec.ragged_rank > 0 ? inputs[1].size() - 1 : inputs[0].dim(0);
    if (rows >= 0 && count != rows) return 0;
    rows = std::max<int64_t>(count, 0);
    inputs = inputs.subspan(1 + spec.ragged_rank);
  }
  return std::max<int64_t>(rows, 0);
}

bool RowsFit(const Function& function, std::span<const TensorView> inputs) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    const std::optional<Dims>& dims = function.graph->input(i).info().dims;
    const Dims given = ToDims(inputs[i].shape());
    if (given.empty() || (dims && (dims->empty() || !Unify(dims->From(1), given.From(1)))))
      return false;
  }
  return true;
}

RowCutter::RowCutter(const Signature& signature, std::span<const TensorView> inputs)
    : signature_(signature), piece_(inputs.begin(), inputs.end()), splits_(inputs.size()) {
  for (const TensorSpec& spec : signature.inputs) {
    for (int level = 0; level <= spec.ragged_rank; ++level) {
      TensorView& input = piece_[inputs_.size()];
      if (level == 0 || input.dtype() == DType::kInt64) {
        inputs_.emplace_back(input, nullptr);
        continue;
      }
      ConvertInput(spec, input,
                   inputs_.emplace_back(Tensor::Uninitialized(DType::kInt64, input.shape())));
      input = inputs_.back();
    }
  }
  CheckRowSplits(signature, piece_);
}

std::span<const TensorView> RowCutter::Cut(int64_t first, int64_t count) {
  size_t values = 0;
  for (const TensorSpec& spec : signature_.inputs) {
    int64_t begin = first;
    int64_t size = count;
    for (size_t i = values + 1; i <= values + spec.ragged_rank; ++i) {
      const int64_t* all = inputs_[i].data<int64_t>() + begin;
      splits_[i].assign(all, all + size + 1);
      for (int64_t& split : splits_[i]) split -= all[0];
      piece_[i] = {{size + 1}, splits_[i].data()};
      begin = all[0];
      size = splits_[i].back();
    }
    piece_[values] = RowsOf(inputs_[values], begin, size);
    values += 1 + spec.ragged_rank;
  }
  return piece_;
}

RowJoiner::RowJoiner(const Signature& signature, int64_t pieces)
    : signature_(signature), pieces_(pieces), joined_(TensorCount(signature.outputs)) {}

void RowJoiner::Add(std::span<const TensorView> outputs) {
  size_t i = 0;
  for (const TensorSpec& spec : signature_.outputs) {
    for (int level = 0; level <= spec.ragged_rank; ++level, ++i) {
      Joined& joined = joined_[i];
      if (outputs[i].dtype() == DType::kString) {
        Append(spec, strings_.emplace_back(Tensor::CopyOf(outputs[i])), joined);
      } else if (level == 0 || joined.used == 0) {
        Append(spec, outputs[i], joined);
      } else {  // Row splits go on from where the last piece's ended.
        std::vector<int64_t> splits = ToInts(outputs[i]);
        const int64_t offset = joined.buffer.as<int64_t>()[joined.shape[0] - 1];
        for (int64_t& split : splits) split += offset;
        if (splits.size() > 1) Append(spec, {{std::ssize(splits) - 1}, splits.data() + 1}, joined);
      }
    }
  }
}

void RowJoiner::Append(const TensorSpec& spec, const TensorView& piece, Joined& joined) {
  const Shape shape = piece.rank() > 0 ? piece.shape() : Shape{1};
  if (joined.shape.empty()) {
    // Pages that are never written cost nothing, so room is made for every piece at once.
    joined = {piece.dtype(), shape,
              Buffer(TensorView(piece.dtype(), {pieces_, piece.size()}, nullptr).byte_size())};
  } else if (shape.From(1) != joined.shape.From(1)) {
    Fail<InputError>(
        "output {} has rows of shape {} in one batch and {} in another. Pass a batch_size "
        "that takes all the rows at once.",
        Quote(spec.name), joined.shape.From(1), shape.From(1));
  } else {
    joined.shape[0] += shape[0];
  }
  if (joined.used + piece.byte_size() > joined.buffer.size()) {
    Buffer larger(2 * (joined.used + piece.byte_size()));
    CopyBytes(joined.buffer.data(), joined.used, larger.data());
    joined.buffer = std::move(larger);
  }
  CopyBytes(piece.bytes(), piece.byte_size(), joined.buffer.data() + joined.used);
  joined.used += piece.byte_size();
}

std::vector<Tensor> RowJoiner::Finish() {
  std::vector<Tensor> outputs;
  for (Joined& joined : joined_) {
    const TensorView view(joined.dtype, joined.shape, joined.buffer.data());
    outputs.push_back(joined.dtype == DType::kString
                          ? Tensor::CopyOf(view)
                          : Tensor(view, std::make_shared<Buffer>(std::move(joined.buffer))));
  }
  return outputs;
}

}  // namespace vivace
