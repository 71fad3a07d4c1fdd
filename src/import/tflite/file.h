#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/blob.h"
#include "vivace/signature.h"
#include "vivace/tensor.h"

namespace vivace::tflite {

namespace schema {
enum class TensorType : int8_t;
struct OperatorEntry;
}  // namespace schema

// How a sparse tensor is stored: a level for each axis, then one for each axis of a block.
struct Sparsity {
  struct Level {
    bool compressed = false;
    int dense_size = 0;
    std::vector<int> segments;  // For each position in the levels above: a range of `indices`.
    std::vector<int> indices;
  };
  std::vector<int> traversal_order;
  std::vector<int> block_map;
  std::vector<Level> levels;
};

// Weights with a scale for each run of `size` along their last axis.
struct Blocks {
  int size = 0;
  int scales = -1;       // Tensors of the same subgraph.
  int zero_points = -1;  // -1 for zeros.
};

struct TensorInfo {
  std::string_view name;
  schema::TensorType type{};
  // Int8 for narrower integers. Absent for resources, variants and types that vivace lacks.
  std::optional<DType> dtype;
  Shape shape;
  Shape signature;  // The shape, with kAnySize for the sizes that a caller may change.
  bool has_rank = false;
  bool is_variable = false;  // Holds a recurrent op's state.
  std::optional<Quantization> quantization;
  std::optional<Blocks> blocks;
  std::optional<Sparsity> sparsity;
  std::string_view data;  // A constant's bytes.
};

struct Operator {
  std::string_view name;  // Such as "CONV_2D". Empty for a built-in op newer than vivace.
  int code = 0;
  bool custom = false;
  std::vector<int> inputs;  // Tensors of its subgraph, or -1 for one that is left out.
  std::vector<int> outputs;
  std::vector<int> intermediates;
  std::string_view custom_options;
  const schema::OperatorEntry* entry = nullptr;
};

struct Subgraph {
  std::string_view name;
  std::vector<TensorInfo> tensors;
  std::vector<int> inputs;
  std::vector<int> outputs;
  std::vector<Operator> operators;
};

struct SignatureDef {
  struct Alias {
    std::string name;
    int tensor;
  };
  std::string key;
  int subgraph = 0;
  std::vector<Alias> inputs;  // Sorted by name, as are the outputs.
  std::vector<Alias> outputs;
};

// Whether a file has the identifier of a .tflite file.
bool IsTflite(const Blob& file);

// A .tflite file, verified: it has a subgraph, and every index of a tensor is in range. Its views
// point into its bytes, which it keeps alive.
class File {
 public:
  explicit File(Tensor bytes);  // A vector of uint8. Throws FormatError.

  const Tensor& bytes() const { return bytes_; }
  const std::vector<Subgraph>& subgraphs() const { return subgraphs_; }
  const Subgraph& subgraph(int index) const;  // Throws FormatError if there is none.
  const std::vector<SignatureDef>& signatures() const { return signatures_; }
  std::string_view description() const { return description_; }
  std::string_view metadata() const { return metadata_; }                  // Empty if it has none.
  std::string_view serving_metadata() const { return serving_metadata_; }  // Likewise.

 private:
  Tensor bytes_;
  std::vector<Subgraph> subgraphs_;
  std::vector<SignatureDef> signatures_;
  std::string_view description_;
  std::string_view metadata_;
  std::string_view serving_metadata_;
};

// Such as "FLOAT32".
std::string_view TypeName(const TensorInfo& tensor);

}  // namespace vivace::tflite
