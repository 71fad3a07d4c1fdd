#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/blob.h"
#include "vivace/tensor.h"

namespace vivace::hdf5 {

// Whether `blob` has HDF5's signature, at its start or after a user block.
bool IsHdf5(const Blob& blob);

// A group or a dataset in an HDF5 file. Nothing is read before it is asked for. Copies are cheap.
//
// Damage gives FormatError. These give UnsupportedError, when reached: links that are not hard
// links, data in other files, filters other than gzip, shuffle and Fletcher-32, compound types, and
// resizable datasets in the layout of HDF5 1.10.
class Object {
 public:
  static Object Root(const Blob& file);

  const std::string& path() const;  // From the root, with no leading slash.
  bool is_dataset() const;

  // The sorted names of a group's members.
  std::vector<std::string> Names() const;
  // The object at `path` below this group. Open throws FormatError if there is none.
  std::optional<Object> Find(std::string_view path) const;
  Object Open(std::string_view path) const;
  // Every group and dataset below this group. Throws FormatError if a group is reached twice.
  std::vector<Object> Descendants() const;

  // These give numbers in native byte order, and strings of either kind as DType::kString. Two
  // opaque bytes are a bfloat16, as Keras stores one.
  Tensor Read() const;
  std::optional<Tensor> Attribute(std::string_view name) const;

 private:
  struct Contents;
  explicit Object(std::shared_ptr<const Contents> contents) : contents_(std::move(contents)) {}

  std::shared_ptr<const Contents> contents_;
};

}  // namespace vivace::hdf5
