#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "text/text_writer.h"

namespace vivace {

enum class NormalForm : uint8_t { kNfc, kNfd, kNfkc, kNfkd, kNfkcCasefold };

// A run of bytes that normalizing replaced.
struct TextChange {
  int64_t start;
  int64_t end;
  int64_t new_start;
  int64_t new_end;
};

// Appends UTF-8 text in one of Unicode's normal forms. Malformed bytes are copied. `changes`,
// unless null, gets an entry for each character that changed, with the marks that belong to it.
void AppendNormalized(std::string_view text, NormalForm form, TextWriter& out,
                      std::vector<TextChange>* changes = nullptr);

}  // namespace vivace
