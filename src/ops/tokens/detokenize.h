#pragma once

#include "ops/ragged/rows.h"
#include "ops/text/common.h"

namespace vivace {

// For an op whose inputs are rows of int64 ids, from `first_id` on: gives each row the string that
// `write(place, is_first, writer)` appends for its ids. One outside the vocabulary is an
// InputError.
template <typename Write>
void Detokenize(Frame& frame, int64_t first_id, int64_t count, Write write) {
  const auto splits = CheckedRowSplits(frame, 0);
  TextWriter writer(frame.text());
  for (size_t row = 0; row + 1 < splits.size(); ++row) {
    for (int64_t i = splits[row]; i < splits[row + 1]; ++i) {
      const int64_t id = frame.in<int64_t>(0)[i];
      if (id < first_id || id >= first_id + count)
        Fail<InputError>("id {} is not in a vocabulary of {}", id, count);
      write(id - first_id, i == splits[row], writer);
    }
    frame.out<std::string_view>()[row] = writer.Finish();
  }
}

}  // namespace vivace
