#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "formats/hdf5/file.h"

namespace vivace::hdf5 {

// Where an object with many links or attributes keeps their messages. `file` must outlive it.
class FractalHeap {
 public:
  FractalHeap(const File& file, uint64_t address);

  // The object whose ID starts `id`. Each may be taken once.
  std::string Take(std::string_view id);

 private:
  struct Extent {
    uint64_t address;
    uint64_t size;
  };

  uint64_t AddressOf(uint64_t offset) const;
  void IndexHugeObjects(uint64_t tree);

  const File& file_;
  Walk walk_;
  size_t id_size_ = 0;
  size_t offset_size_ = 0;  // Of the fields in an ID.
  size_t length_size_ = 0;
  uint64_t columns_ = 0;
  uint64_t first_block_size_ = 0;
  uint64_t largest_direct_block_ = 0;
  uint64_t root_ = kNoAddress;
  bool root_is_direct_ = true;
  std::map<uint64_t, Extent> huge_objects_;
};

}  // namespace vivace::hdf5
