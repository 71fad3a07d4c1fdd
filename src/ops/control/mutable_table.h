#pragma once

#include <memory>

#include "ops/array/lookup.h"

namespace vivace {

// A lookup table that calls change. Its ops run in the order in which they were added.
struct MutableTable {
  std::shared_ptr<const LookupTable> initial;
  int variable;  // An int64 scalar that counts its keys, and has its TableChanges.
};

Value Lookup(const MutableTable& table, Value keys, Value fallback);
// `values` has a row for each key. Of a key given twice, the last counts.
void InsertKeys(const MutableTable& table, Value keys, Value values);
void RemoveKeys(const MutableTable& table, Value keys);
// Its keys and their values, in no particular order.
Values LookupExport(const MutableTable& table);

bool UsesMutableTable(const Node& node);

}  // namespace vivace
