#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "vivace/dtype.h"
#include "vivace/shape.h"

namespace vivace {

// How integers stand for real numbers: real = scale * (integer - zero_point). There is one scale
// and zero point for the whole tensor, or one for each position along `axis`.
struct Quantization {
  std::vector<float> scales;
  std::vector<int64_t> zero_points;
  int axis = 0;

  friend bool operator==(const Quantization&, const Quantization&) = default;
};

// Stands in a declared shape for a size that each call chooses.
inline constexpr int64_t kAnySize = -1;

// One input or output of a model.
//
// A ragged one is passed as 1 + ragged_rank tensors: its flat values, then the int64 row splits of
// each ragged axis, outermost first. `shape` is that of the whole, as in (batch, any, 3).
struct TensorSpec {
  std::string name;
  DType dtype = DType::kFloat32;
  std::optional<Shape> shape;  // Absent if even the rank is open.
  int ragged_rank = 0;
  std::optional<Quantization> quantization;
  // For a ragged one: the names that the file gives its tensors, if it gives any.
  std::vector<std::string> part_names;
};

// How the original model nests its outputs in lists, tuples and dicts.
struct Nesting {
  enum Kind : uint8_t { kLeaf, kList, kTuple, kDict };

  Kind kind = kLeaf;
  int output = 0;  // For a leaf: its place in Signature::outputs.
  std::vector<Nesting> children;
  std::vector<std::string> keys;  // For a dict: one for each child.
};

// One way to call a model.
struct Signature {
  std::string name;
  std::vector<TensorSpec> inputs;
  std::vector<TensorSpec> outputs;
  Nesting nesting;
  // Empty, or why vivace cannot run this signature. Calling it then throws UnsupportedError.
  std::string refusal;
};

// A layer or op of the original model, for people to read.
struct LayerSummary {
  std::string name;
  std::string kind;
  std::vector<std::optional<Shape>> output_shapes;
  int64_t parameters = 0;
};

}  // namespace vivace
