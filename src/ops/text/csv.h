#pragma once

#include <vector>

#include "graph/graph.h"

namespace vivace {

struct CsvOptions {
  char delimiter = ',';
  bool quotes = true;  // Whether a field may be in double quotes, as in RFC 4180.
  // The places of the fields that are wanted, rising. If there are none, a record must have just
  // `count` fields.
  std::vector<int64_t> columns;
  int64_t count = 0;
};

// The fields of each string, unquoted, along a new last axis. A record that is malformed, or has
// too few or too many fields, is an InputError.
Value SplitCsv(Value records, CsvOptions options);

}  // namespace vivace
