#pragma once

#include "formats/hdf5/header.h"
#include "vivace/tensor.h"

namespace vivace::hdf5 {

// The elements of a compact, contiguous or chunked dataset. One that was not written in full gives
// FormatError: no model means its weights to be fill values.
Tensor ReadDataset(const File& file, const Header& header);

}  // namespace vivace::hdf5
