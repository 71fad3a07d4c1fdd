#pragma once

#include <span>
#include <vector>

#include "base/memory.h"
#include "graph/module.h"

namespace vivace {

// Cutting a batch into pieces of rows, and joining their results.

// The number of rows, if every input has the same number. Otherwise 0.
int64_t RowCount(const Signature& signature, std::span<const TensorView> inputs);

// Whether the inputs have the declared shapes apart from the number of rows. If they do not, they
// should go to the model whole, so that its error speaks of what the caller gave.
bool RowsFit(const Function& function, std::span<const TensorView> inputs);

class RowCutter {
 public:
  // Throws InputError for bad row splits.
  RowCutter(const Signature& signature, std::span<const TensorView> inputs);

  // Valid until the next call.
  std::span<const TensorView> Cut(int64_t first, int64_t count);

 private:
  const Signature& signature_;
  std::vector<Tensor> inputs_;
  std::vector<TensorView> piece_;
  std::vector<std::vector<int64_t>> splits_;  // By tensor, for those that are row splits.
};

class RowJoiner {
 public:
  RowJoiner(const Signature& signature, int64_t pieces);

  // Throws InputError if an output's shape differs between pieces other than on axis 0.
  void Add(std::span<const TensorView> outputs);
  std::vector<Tensor> Finish();

 private:
  struct Joined {
    DType dtype = DType::kFloat32;
    Shape shape;  // Empty until the first piece.
    Buffer buffer;
    size_t used = 0;
  };
  void Append(const TensorSpec& spec, const TensorView& piece, Joined& joined);

  const Signature& signature_;
  int64_t pieces_;
  std::vector<Joined> joined_;
  std::vector<Tensor> strings_;  // Keeps the bytes of joined strings alive.
};

}  // namespace vivace
