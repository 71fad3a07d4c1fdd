#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/blob.h"
#include "formats/folder.h"
#include "formats/protobuf.h"

namespace vivace {

// A TensorFlow checkpoint, or "tensor bundle": PREFIX.index, and the shards PREFIX.data-*-of-*.
// Failures are FormatErrors that name the file at fault.
class Checkpoint {
 public:
  // Reads the index, and checks that every shard is there in full.
  Checkpoint(const Folder& folder, std::string prefix);

  bool Has(std::string_view name) const { return !name.empty() && entries_.contains(name); }
  // The whole tensor, also if it was saved in slices, after checking its CRC.
  Tensor Read(std::string_view name) const;

 private:
  Proto Entry(std::string_view key, std::string_view name) const;
  std::string ShardName(int64_t shard) const;
  Tensor ReadStored(Proto entry, std::string_view name) const;
  Tensor JoinSlices(Proto entry, std::string_view name) const;

  std::string prefix_;

  std::map<std::string, std::string, std::less<>> entries_;
  bool mapped_;
  int64_t shard_count_ = 0;
  std::vector<Blob> shards_;
};

}  // namespace vivace
