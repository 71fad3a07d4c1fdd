#pragma once

#include <span>
#include <vector>

#include "options.h"
#include "vivace/inspect.h"
#include "vivace/model.h"

namespace vivace::cli {

// The model that a command is about, and the signature chosen.
class Subject {
 public:
  explicit Subject(const ModelOptions& options);

  const Model& model() const { return model_; }
  Inspector inspector() const { return Inspector(model_); }
  int place() const { return place_; }
  const Signature& signature() const { return model_.signatures()[place_]; }

  // The number of rows that every call must have, or 0 if that is open.
  int64_t fixed_rows() const;

 private:
  Model model_;
  int place_;
};

// Such as "(batch, 50)" or "(batch, any, 3)".
std::string DescribeShape(const std::optional<Shape>& declared);

// The axes after the first, if there is one.
inline Shape Tail(const Shape& shape) { return shape.From(shape.empty() ? 0 : 1); }

inline std::vector<TensorView> Views(std::span<const Tensor> tensors) {
  return {tensors.begin(), tensors.end()};
}

// The names of the specs, quoted, for a message.
std::string NamesOf(std::span<const TensorSpec> specs);

// A name for each tensor of a call. The row splits of a ragged "x" are "x.row_splits_0" and so on.
std::vector<std::string> TensorNames(std::span<const TensorSpec> specs);

}  // namespace vivace::cli
