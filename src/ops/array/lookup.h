#pragma once

#include <memory>

#include "graph/graph.h"
#include "text/key_index.h"

namespace vivace {

// A map from strings or integers to values of any dtype, built at import. Immutable, so graphs and
// threads share one.
class LookupTable {
 public:
  // `keys` is a vector, and `values` has a row for each: usually a scalar. Both are shared, not
  // copied. Throws InputError if they do not fit, or if one key has two different values.
  LookupTable(const Tensor& keys, Tensor values);

  DType key_dtype() const { return key_dtype_; }
  int64_t size() const { return index_.distinct_count(); }
  const KeyIndex& index() const { return index_; }  // Integer keys are int64 here.
  const Tensor& values() const { return values_; }

 private:
  DType key_dtype_;
  KeyIndex index_;
  Tensor values_;
};

// The value of each key. For one that the table lacks it is `fallback`, which is a scalar, or has
// the shape of one value or of the whole result.
Value Lookup(std::shared_ptr<const LookupTable> table, Value keys, Value fallback);

Value LookupSize(const LookupTable& table);  // An int64 scalar.
// The distinct keys, in the order given, and their values.
Values LookupExport(const LookupTable& table);

}  // namespace vivace
