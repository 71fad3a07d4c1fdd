#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "graph/state.h"
#include "import/tensorflow/graph_def.h"
#include "import/tensorflow/item.h"
#include "import/tensorflow/resource.h"
#include "import/tensorflow/store.h"

namespace vivace::tensorflow {

// What all the signatures of one model share while they are imported.
class Context {
 public:
  Context(const Library& library, Store& store) : library_(library), store_(store) {}

  const Library& library() const { return library_; }
  Store& store() const { return store_; }
  Resource& ResourceNamed(std::string name);

  // While initializing, a write gives a variable the value that it starts with.
  bool initializing() const { return initializing_; }
  void FinishInitializing() { initializing_ = false; }

  // The tensor that an item stands for. A variable is read; a refusal is thrown, as a Refusal.
  Value ValueOf(const Item& item);
  Value Read(Resource& resource);
  void Write(Resource& resource, const Item& item);
  // Those that are written. A variable is a constant until it joins these, so when they grow, what
  // was imported before is out of date.
  const std::vector<Variable>& variables() const { return variables_; }
  int AddVariable(Variable variable);  // Returns its place.

  // Why an effect of the signature at hand cannot be computed.
  Refusal& refused_effects() { return refused_effects_; }

  // In a traced graph: builds a Keras layer for which it has a stand-in.
  std::function<Values(int64_t layer, const Values& inputs)> call_layer;

  // Lives while a function, branch or loop is imported. Throws UnsupportedError if too many do.
  class Level {
   public:
    explicit Level(Context& context);
    Level(const Level&) = delete;
    Level& operator=(const Level&) = delete;
    ~Level() { --context_.depth_; }

   private:
    Context& context_;
  };
  // Throws FormatError when calls have multiplied to an absurd number of nodes.
  void CountNode();

 private:
  Tensor ReadStored(const Stored& stored);
  const Tensor& InitialValue(Resource& resource);

  const Library& library_;
  Store& store_;
  std::map<std::string, Resource> resources_;
  std::vector<Variable> variables_;
  Refusal refused_effects_;
  bool initializing_ = true;
  int depth_ = 0;
  int64_t nodes_ = 0;
};

// The tensor of a value that must be known at load. Throws UnsupportedError, naming `role`.
Tensor KnownTensor(Value value, std::string_view role);

}  // namespace vivace::tensorflow
