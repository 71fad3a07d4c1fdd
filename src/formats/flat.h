#pragma once

// Helpers for the fields of a verified flatbuffer, any of which may be absent.

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include <flatbuffers/flatbuffers.h>

#include "base/fail.h"
#include "base/memory.h"

namespace vivace {

template <typename T>
size_t Count(const flatbuffers::Vector<T>* items) {
  return items != nullptr ? items->size() : 0;
}

// For a string or a vector of bytes.
template <typename T>
std::string_view BytesOf(const flatbuffers::Vector<T>* bytes) {
  static_assert(sizeof(T) == 1);
  if (bytes == nullptr) return {};
  return {reinterpret_cast<const char*>(bytes->Data()), bytes->size()};
}

// Copied as bytes, since writers align vectors of 64-bit numbers to four bytes only.
template <typename T>
std::vector<T> Numbers(const flatbuffers::Vector<T>* numbers) {
  std::vector<T> copy(Count(numbers));
  if (numbers != nullptr) CopyBytes(numbers->Data(), copy.size() * sizeof(T), copy.data());
  return copy;
}

// Makes the copies that are kept. Any number of tables may point at one long vector, so that a
// small file could ask for any amount of memory: this throws FormatError well before that.
class Copier {
 public:
  explicit Copier(size_t file_size) : left_(4 * file_size + (1 << 20)) {}

  template <typename T>
  std::vector<T> Numbers(const flatbuffers::Vector<T>* numbers) {
    Spend(Count(numbers) * sizeof(T));
    return vivace::Numbers(numbers);
  }
  std::string Text(const flatbuffers::String* text) {
    Spend(Count(text));
    return std::string(BytesOf(text));
  }

 private:
  void Spend(size_t size) {
    if (size > left_) Fail<FormatError>("its tables refer to far more data than it holds");
    left_ -= size;
  }

  size_t left_;
};

// read(table) for each of a vector of tables.
template <typename T, typename F>
auto ReadEach(const flatbuffers::Vector<flatbuffers::Offset<T>>* tables, const F& read) {
  std::vector<decltype(read(*tables->Get(0)))> results;
  results.reserve(Count(tables));
  for (size_t i = 0; i < Count(tables); ++i) results.push_back(read(*tables->Get(i)));
  return results;
}

// The root of a flatbuffer with this identifier, or null if it is damaged. It may be followed by
// other bytes, and must be aligned to 8.
template <typename T>
const T* VerifiedRoot(std::string_view bytes, const char* identifier) {
  const auto* start = reinterpret_cast<const uint8_t*>(bytes.data());
  flatbuffers::Verifier verifier(start,
                                 std::min<size_t>(bytes.size(), FLATBUFFERS_MAX_BUFFER_SIZE - 1));
  return verifier.VerifyBuffer<T>(identifier) ? flatbuffers::GetRoot<T>(start) : nullptr;
}

}  // namespace vivace
