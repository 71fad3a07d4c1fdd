#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "server/rest/json_cursor.h"
#include "vivace/signature.h"
#include "vivace/tensor.h"

namespace vivace::server {

// Builds one input from nested JSON lists. Its spec gives the dtype, and the nesting the shape.
// Throws StatusError.
class TensorReader {
 public:
  explicit TensorReader(const TensorSpec& spec);  // Which must outlive this.

  // Either one call of the first, or any number of the second.
  void ReadWhole(JsonCursor& json) { Read(json, 0); }
  void ReadRow(JsonCursor& json);

  const std::string& name() const { return spec_.name; }
  bool unread() const { return list_levels_ == 0 && element_level_ < 0; }
  int64_t rows() const { return sizes_[0]; }  // kAnySize until something has been read.

  // Adds the tensor, and then the row splits of a ragged one.
  void Finish(std::vector<Tensor>& inputs);

 private:
  void Read(JsonCursor& json, int level);
  void EndList(int level, int64_t size);
  int64_t ReadRun(JsonCursor& json);
  template <typename T, typename Parsed = T>
  int64_t ReadRunOf(JsonCursor& json);
  void ReadElement(JsonCursor& json);
  bool AddWord(std::string_view word);
  template <typename T>
  void Add(T value);

  const TensorSpec& spec_;
  std::array<int64_t, kMaxRank> sizes_;
  int list_levels_ = 0;     // How deep lists have been seen to go.
  int element_level_ = -1;  // Where elements have been seen.
  std::vector<std::vector<int64_t>> splits_;

  std::string bytes_;                // Of the numbers, or of the strings.
  std::vector<size_t> string_ends_;  // In `bytes_`.
};

}  // namespace vivace::server
