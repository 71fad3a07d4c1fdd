#pragma once

#include <cstdint>
#include <string_view>

#include "base/function_ref.h"
#include "formats/hdf5/file.h"

// The two kinds of array with which HDF5 1.10 and later index a dataset's chunks.
namespace vivace::hdf5 {

// Is given each entry of the blocks and pages that were written, with its place in the array.
using EntryVisitor = FunctionRef<void(uint64_t place, std::string_view entry)>;

// `address` is that of the header.
void ReadFixedArray(const File& file, uint64_t address, EntryVisitor visit);
void ReadExtensibleArray(const File& file, uint64_t address, EntryVisitor visit);

}  // namespace vivace::hdf5
