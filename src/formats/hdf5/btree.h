#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "formats/hdf5/file.h"

// A model is read whole, so these list a tree's entries and never search it.
namespace vivace::hdf5 {

struct TreeEntry {
  std::string key;
  uint64_t address;
};

// The entries in the leaves of a version 1 B-tree, in no particular order.
std::vector<TreeEntry> ReadTree1(const File& file, uint64_t address, size_t key_size);

// The records of a version 2 B-tree, in no particular order.
std::vector<std::string> ReadTree2(const File& file, uint64_t address);

// The bytes that HDF5 gives a field whose values go up to `most`.
size_t FieldSize(uint64_t most);

}  // namespace vivace::hdf5
