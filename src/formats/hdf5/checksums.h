#pragma once

#include <cstdint>
#include <string_view>

namespace vivace::hdf5 {

// Jenkins's lookup3 hash with a seed of zero, which guards the structures of HDF5 1.8 and later.
uint32_t Lookup3(std::string_view bytes);

// Fletcher's checksum over big-endian pairs of bytes, which may guard a chunk of data.
uint32_t Fletcher32(std::string_view bytes);

}  // namespace vivace::hdf5
