#pragma once

// What every function of the C interface does at the boundary.

#include <algorithm>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "base/fail.h"
#include "vivace/model.h"
#include "vivace/vivace.h"

struct vivace_model {
  vivace::Model model;
};

namespace vivace::c {

// In a catch block: records the message for vivace_last_error, and returns the status.
vivace_status RecordFailure() noexcept;

// Runs `body`, and lets no exception out.
template <typename F>
vivace_status Guard(const F& body) noexcept {
  try {
    body();
    return VIVACE_OK;
  } catch (const std::exception&) {
    return RecordFailure();
  }
}

template <typename T>
T& Required(T* pointer, std::string_view name) {
  if (pointer == nullptr) Fail<InputError>("{} is null", name);
  return *pointer;
}

// Bytes that a caller gave, who may pass null for none.
std::string_view BytesAt(const void* bytes, size_t size, std::string_view name);

// Throws unless `index` is below `count`.
size_t CheckedPlace(int64_t index, size_t count, std::string_view what);

// A struct may be shorter or longer in the caller than here. What one side lacks reads as zero, and
// is not written.
template <typename T>
size_t CommonSize(const T* given, std::string_view name) {
  if (Required(given, name).struct_size < 2 * sizeof(size_t)) {
    Fail<InputError>("{} has a struct_size of {}: start it with VIVACE_INIT", name,
                     given->struct_size);
  }
  return std::min(given->struct_size, sizeof(T));
}
template <typename T>
T ReadStruct(const T* given, std::string_view name) {
  T copy = {};
  const size_t size = CommonSize(given, name);
  if (size == sizeof(T)) return *given;
  std::memcpy(&copy, given, size);
  return copy;
}
template <typename T>
void WriteStruct(T value, T* out, std::string_view name) {
  const size_t size = CommonSize(out, name);
  value.struct_size = out->struct_size;
  std::memcpy(out, &value, size);
}

// Checks a caller's tensor. The view of a string tensor points into `strings`.
TensorView ViewOf(const vivace_tensor* tensor, std::vector<std::string_view>& strings);

// Strings, joined for a caller.
struct JoinedStrings {
  std::string bytes;
  std::vector<int64_t> offsets;
};
// The description of a string tensor points into `joined`.
vivace_tensor Describe(const TensorView& view, JoinedStrings& joined);

}  // namespace vivace::c
