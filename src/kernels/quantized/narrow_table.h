#pragma once

#include <cstdint>

#include "base/memory.h"
#include "base/precision.h"
#include "kernels/isa.h"
#include "vivace/dtype.h"

namespace vivace {

// An embedding table of 16-bit floats, or for kInt8 and kInt4 of bytes with a scale for each row.
class NarrowTable {
 public:
  NarrowTable(const float* table, int64_t rows, int64_t width, Precision precision, int threads,
              Isa isa = ActiveIsa());

  // Making a table of the rows that this gives changes nothing.
  void ReadRow(int64_t row, float* to) const;

 private:
  DType dtype_;
  int64_t width_;
  Buffer values_;
  Buffer scales_;
};

}  // namespace vivace
