#pragma once

#include <cstdint>
#include <vector>

#include "formats/hdf5/elements.h"

namespace vivace::hdf5 {

struct Chunk {
  uint64_t address = kNoAddress;
  uint64_t stored_size = 0;
  uint32_t skipped_filters = 0;  // One bit for each.
  Shape start;                   // The index of its first element.
};

struct ChunkIndex {
  Shape chunk_shape;
  std::vector<Chunk> chunks;  // They tile the dataset exactly once, and may stick out at its ends.
};

// `layout` is a layout message, read as far as its class. The dataset must not be empty.
ChunkIndex ReadChunkIndex(const File& file, int version, ByteReader& layout,
                          const ElementType& type, const Dataspace& space);

}  // namespace vivace::hdf5
