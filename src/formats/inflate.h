#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace vivace {

// No deflate stream expands more than this, so a claimed size can be checked before allocating.
inline constexpr uint64_t kMaxDeflateRatio = 1032;

// These decompress a raw deflate, a zlib and a gzip stream. They throw FormatError unless the
// stream is sound and fills `out` exactly.
void Inflate(std::string_view compressed, std::span<std::byte> out);
void InflateZlib(std::string_view compressed, std::span<std::byte> out);
void InflateGzip(std::string_view compressed, std::span<std::byte> out);

}  // namespace vivace
