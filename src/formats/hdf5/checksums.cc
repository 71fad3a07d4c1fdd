#include "formats/hdf5/checksums.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace vivace::hdf5 {

uint32_t Lookup3(std::string_view bytes) {
  std::array<uint32_t, 3> state{};
  state.fill(0xdeadbeef + static_cast<uint32_t>(bytes.size()));
  if (bytes.empty()) return state[2];
  const auto word = [&](int i) -> uint32_t& { return state[i % 3]; };

  while (true) {
    std::array<uint32_t, 3> block{};
    const size_t size = std::min(bytes.size(), sizeof block);
    std::memcpy(block.data(), bytes.data(), size);
    bytes.remove_prefix(size);
    for (int i = 0; i < 3; ++i) state[i] += block[i];
    if (bytes.empty()) break;
    for (int i = 0; const int rotation : {4, 6, 8, 16, 19, 4}) {
      word(i) = (word(i) - word(i + 2)) ^ std::rotl(word(i + 2), rotation);
      word(i + 2) += word(i + 1);
      ++i;
    }
  }
  for (int i = 2; const int rotation : {14, 11, 25, 16, 4, 14, 24}) {
    word(i) = (word(i) ^ word(i + 2)) - std::rotl(word(i + 2), rotation);
    ++i;
  }
  return state[2];
}

uint32_t Fletcher32(std::string_view bytes) {
  const auto byte = [&](size_t i) { return i < bytes.size() ? static_cast<uint8_t>(bytes[i]) : 0; };
  const auto add = [](uint32_t a, uint32_t b) { return ((a + b) & 0xffff) + ((a + b) >> 16); };
  uint32_t sum = 0;
  uint32_t sum_of_sums = 0;
  for (size_t i = 0; i < bytes.size(); i += 2) {
    sum = add(sum, byte(i) << 8 | byte(i + 1));
    sum_of_sums = add(sum_of_sums, sum);
  }
  return sum_of_sums << 16 | sum;
}

}  // namespace vivace::hdf5
