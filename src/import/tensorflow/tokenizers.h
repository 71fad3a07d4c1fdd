#pragma once

#include "ops/tokens/fast_sentencepiece.h"
#include "ops/tokens/fast_wordpiece.h"
#include "ops/tokens/normalize.h"

namespace vivace::tensorflow {

// The models of TensorFlow Text's fast tokenizers, from the flatbuffers that graphs hold as tensors
// of uint8. They throw FormatError.
std::shared_ptr<const CharacterMap> ReadCharacterMap(const Tensor& file);
std::shared_ptr<const WordpieceAutomaton> ReadWordpieceAutomaton(const Tensor& file);
std::shared_ptr<const UnigramModel> ReadUnigramModel(const Tensor& file);
std::shared_ptr<const UnigramSpellings> ReadUnigramSpellings(const Tensor& file);

}  // namespace vivace::tensorflow
