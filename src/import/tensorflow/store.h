#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "formats/checkpoint.h"
#include "formats/folder.h"
#include "graph/module.h"

namespace vivace::tensorflow {

// The tensors and assets beside a graph. What is read from the folder is added to the source, which
// so comes to hold just what the signatures reach, and can stand in for the folder next time.
class Store {
 public:
  Store(Source& source, std::optional<Folder> folder, std::string checkpoint = "");

  bool HasTensor(std::string_view key);
  // These throw FormatError.
  Tensor ReadTensor(std::string_view key);
  std::string_view ReadAsset(std::string_view path);  // Only the path's last part counts.

 private:
  Tensor Part(const std::string& name, FunctionRef<Tensor()> read);
  const Checkpoint& checkpoint();

  Source& source_;
  std::unordered_map<std::string, int> places_;
  std::optional<Folder> folder_;
  std::string prefix_;
  std::optional<Checkpoint> checkpoint_;
};

// A file's contents as a part of a Source: a vector of uint8. And such a part as text.
Tensor BytesOf(const Blob& file);
std::string_view TextOf(const Tensor& bytes);

}  // namespace vivace::tensorflow
