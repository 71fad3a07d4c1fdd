#pragma once

#include <map>
#include <string>
#include <vector>

#include "import/keras/layer.h"

namespace vivace::keras {

// Gives each slot in `model` its part of the Source, as Keras's loader would. Throws FormatError if
// a weight is missing or left over.
void MatchWeights(Layer& model);

// The slots of a layer and of those inside it, in the order of get_weights.
std::vector<Layer::Slot*> SlotsInOrder(const Layer& layer);

// A weight's name in the file, and its place in the Source.
struct Stored {
  std::string_view name;
  int part;
};

// MatchWeights for the layout of .keras archives.
void MatchByPath(Layer& model, const std::vector<Stored>& weights);

// A layer that several nested models share is written out in each of their configs, but its weights
// are saved once. So where weights seem to be missing, a layer takes those of an earlier twin.
class Twins {
 public:
  // The first layer given to this that has the same class and name, if it is another.
  const Layer* Find(const Layer& layer);

 private:
  std::map<std::pair<std::string, std::string>, const Layer*> firsts_;
};

// Gives a layer that accepts any weights a new slot.
void Adopt(Layer& layer, const Stored& weight);

}  // namespace vivace::keras
