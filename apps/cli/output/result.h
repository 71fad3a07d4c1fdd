#pragma once

#include <span>
#include <string>
#include <vector>

#include "input/feed.h"

namespace vivace::cli {

// One output of one call.
struct Output {
  const TensorSpec& spec;
  TensorView values;
  std::span<const TensorView> splits;  // If it is ragged.

  bool is_scalar() const { return splits.empty() && values.rank() == 0; }
  // The length of axis 0. A scalar is one row.
  int64_t rows() const;
  // One row as JSON, with floats in the fewest digits that read back the same.
  std::string RowJson(int64_t row) const;
  std::string ElementJson(int64_t index) const;
  // The elements as real numbers: quantized ones are scaled.
  std::vector<double> Reals() const;
};

// The outputs of one call, valid until the next.
struct Result {
  Result(const Signature& signature, std::span<const TensorView> tensors, std::span<const Row> rows,
         int64_t first_row);

  // Whether each output has as many rows as the first.
  bool has_rows() const;
  // The text or the picture that a row came from, or else its number, from 1.
  std::string Caption(int64_t row) const;

  std::vector<Output> outputs;
  std::span<const Row> inputs;
  int64_t first_row;  // How many rows came before.
};

// Where results go. Nothing is left in a file unless Finish succeeds.
class Writer {
 public:
  virtual ~Writer() = default;
  virtual void Add(const Result& result) = 0;
  virtual void Finish() = 0;
};

}  // namespace vivace::cli
