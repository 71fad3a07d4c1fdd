#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "import/tensorflow/call.h"

namespace vivace::tensorflow {

// The outputs of a node, from whatever its converter has at hand.
struct Results : Items {
  // NOLINTBEGIN(google-explicit-constructor)
  Results() = default;
  Results(Value value) : Items{value} {}
  Results(std::initializer_list<Item> items) : Items(items) {}
  Results(const Values& values) : Items(values.begin(), values.end()) {}
  Results(Items items) : Items(std::move(items)) {}
  // NOLINTEND(google-explicit-constructor)
};

struct OpDef {
  enum Kind : uint8_t {
    kPure,
    kEffect,   // It must run even if nothing uses its outputs.
    kPassing,  // It hands items on as they are, so a refused input does not refuse it.
  };

  std::string_view names;  // Parted by spaces: versions and aliases that one converter serves.
  Results (*convert)(const Call& call);
  // If it has several named outputs, their names, parted by spaces. One that is a list is followed
  // by a star and the attribute that counts it: "indices*N shape".
  std::string_view outputs = {};
  Kind kind = kPure;
};

struct OpFamily {
  std::string_view name;
  std::span<const OpDef> ops;
};

// Every op that vivace imports. Each family is a file in ops/.
std::span<const OpFamily> OpFamilies();
std::vector<std::string_view> NamesOf(const OpDef& op);
const OpDef* FindOp(std::string_view name);  // Null if there is none.

// The outputs of a node, or one refusal that stands for them all.
struct Outputs {
  Items items;
  Refusal refusal;

  // The item at the end of an edge from `node`. Throws FormatError if there is none.
  Item At(const NodeDef& node, const Edge& edge) const;
};
// Converts a node, or a call of the function that it names. Throws only FormatError.
Outputs Convert(const Call& call);
// What `convert` returns, or the refusal that it throws in any form.
Outputs Guarded(const Call& call, FunctionRef<Items()> convert);

}  // namespace vivace::tensorflow
