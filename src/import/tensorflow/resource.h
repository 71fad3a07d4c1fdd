#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/fail.h"
#include "import/tensorflow/forest_files.h"
#include "import/tensorflow/item.h"
#include "ops/array/lookup.h"
#include "ops/tokens/sentencepiece.h"

namespace vivace::tensorflow {

struct VariableResource {
  static constexpr std::string_view kNoun = "variable";
  bool by_reference = false;  // TensorFlow 1's kind, which any op reads as if it were a tensor.
  bool fixed_shape = false;
  std::optional<Stored> stored;
  std::optional<Tensor> value;
  int weight = -1;                // Its part of the Source, if set_weights may replace it.
  DType dtype = DType::kFloat32;  // Of such a weight, as the graph reads it.
  bool is_seed = false;  // The state of a Keras SeedGenerator, for which each read is a new draw.
  int state = -1;        // Its place among the model's variables, if a signature writes it.
};

struct TableResource {
  static constexpr std::string_view kNoun = "table";
  DType key_dtype = DType::kString;
  DType value_dtype = DType::kInt64;
  Shape value_shape;
  std::vector<Tensor> filler_keys;  // Of a dense one: what its free buckets hold.
  std::function<LookupTable()> fill;
  std::shared_ptr<const LookupTable> contents;
  int state = -1;  // The variable that counts its keys, if a signature changes it.
};

struct SentencePieceResource {
  static constexpr std::string_view kNoun = "SentencePiece model";
  std::string_view file;
  SentencePieceModel model;
};

struct ForestResource {
  static constexpr std::string_view kNoun = "decision forest";
  std::string prefix;  // Of its files' names.
  std::shared_ptr<const ForestModel> model;
};

// What a handle refers to. It gets its contents while the restore and init ops are imported, as a
// way to read them, so that those which no signature reaches cost nothing.
struct Resource {
  std::string name;
  Refusal refusal;  // Set if it could not be given its contents.
  std::variant<std::monostate, VariableResource, TableResource, SentencePieceResource,
               ForestResource>
      kind;

  // The first use settles its kind.
  template <typename T>
  T& As() {
    if (kind.index() == 0) kind.emplace<T>();
    if (T* own = std::get_if<T>(&kind)) return *own;
    Fail<FormatError>("resource {} is not a {}", Quote(name), T::kNoun);
  }
};

}  // namespace vivace::tensorflow
