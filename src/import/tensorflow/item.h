#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "graph/graph.h"

namespace vivace::tensorflow {

struct Resource;

// Why a tensor cannot be computed. A refusal flows through the graph in the tensor's place and
// gathers the others that it meets, so it matters only if it reaches an output or an effect, and
// then it names all that is missing.
class Refusal {
 public:
  enum Cause : uint8_t { kUnsupported, kDamaged };  // From mildest to worst.

  Refusal() = default;
  // `why` may be empty, for an op that vivace does not know at all.
  Refusal(Cause cause, std::string_view op, std::string_view node, std::string_view why);

  explicit operator bool() const { return reasons_ != nullptr; }
  Cause cause() const { return cause_; }
  void Add(const Refusal& other);

  // Such as: Foo ("node"), Bar ("other": it has tensors of complex128).
  std::string List() const;

 private:
  Cause cause_ = kUnsupported;
  std::shared_ptr<const std::map<std::string, std::string>> reasons_;  // One for each op.
};

// A tensor in the checkpoint, which is read only if something needs it.
struct Stored {
  std::string key;
  std::string slice;  // As RestoreV2 takes it: "8 4 0,2:-" is rows 0 and 1 of 8. Empty for all.
};

// What flows along an edge of TensorFlow's graph while it is imported.
using Item = std::variant<Value, Resource*, Stored, Refusal>;
using Items = std::vector<Item>;

// Empty unless the item is a refusal.
Refusal RefusalOf(const Item& item);

}  // namespace vivace::tensorflow
