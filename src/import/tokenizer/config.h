#pragma once

#include <string_view>

#include "formats/json.h"

namespace vivace {

// The attributes of a saved Keras Tokenizer, as an object, from its JSON or its pickle. A table
// such as word_index is an object, or JSON text of one: read it with TableOf.
Json ReadTokenizerConfig(std::string_view bytes);

// The table of that name, or an empty one. Its keys are strings, as Python's json module makes
// them.
Json TableOf(const Json& config, std::string_view name);

// What Keras's to_json gives for these attributes.
std::string TokenizerJson(const Json& config);

}  // namespace vivace
