#pragma once

#include "import/keras/layer.h"

namespace vivace::keras {

// The tokens of a StringLookup, an IntegerLookup or a TextVectorization. Its ids are, in order: one
// for the mask in mode int, those for unknown tokens, and one for each token.
struct Vocabulary {
  // Finds the tokens in the layer's config, its assets or its weights.
  explicit Vocabulary(const Layer& layer);

  int64_t first_token() const { return first_unknown + unknown_count; }
  int64_t size() const { return first_token() + tokens.size(); }

  DType dtype;        // String or int64.
  Object mask_token;  // None if there is none.
  Object unknown_token;
  int64_t first_unknown;
  int64_t unknown_count;
  Tensor tokens;
};

// The weight of each of `depth` ids in mode tf_idf.
Value IdfWeights(const Layer& layer, const Vocabulary& vocabulary, int64_t depth);

// For building such a layer.
void BuildVocabulary(Layer& layer);

}  // namespace vivace::keras
