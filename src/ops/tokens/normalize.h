#pragma once

#include <memory>
#include <string>

#include "ops/ragged/rows.h"
#include "text/double_array.h"
#include "text/normal_form.h"

namespace vivace {

Value NormalizeText(Value texts, NormalForm form);

// For each string, what normalizing it changes, packed in a string.
Value NormalizingChanges(Value texts, NormalForm form);
// Turns offsets in normalized strings into offsets in their sources. As in TensorFlow Text, each
// row that is not empty takes the next of `changes`.
Value SourceOffsets(Value changes, const RaggedRows& offsets);

// What FastBertNormalizer replaces characters with. A value with kReplaces holds a place in the
// pool, above six bits of size.
struct CharacterMap {
  static constexpr uint32_t kReplaces = 1U << 30;
  DoubleArray trie;
  uint32_t value_of_nul = 0;
  std::string pool;
};
Value MapCharacters(Value texts, std::shared_ptr<const CharacterMap> map);
// For each string of a vector: the source of each byte of the result, and then its own length.
RaggedRows MappedOffsets(Value texts, std::shared_ptr<const CharacterMap> map);

}  // namespace vivace
