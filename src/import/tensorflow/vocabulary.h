#pragma once

#include <cstdint>
#include <string_view>

#include "vivace/tensor.h"

namespace vivace::tensorflow {

// A text file that fills a lookup table, with an entry on each line.
struct VocabularyFormat {
  char delimiter = '\t';
  int64_t size = -1;   // How many lines count. -1 is all.
  int64_t offset = 0;  // The number of the first line.
};

inline constexpr int64_t kLineNumber = -1;
inline constexpr int64_t kWholeLine = -2;

// One column of the file, or one of the two above, as a vector. Throws FormatError.
Tensor ReadVocabulary(std::string_view text, const VocabularyFormat& format, int64_t column,
                      DType dtype);

}  // namespace vivace::tensorflow
