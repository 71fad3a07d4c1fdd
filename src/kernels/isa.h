#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace vivace {

// The instruction sets that kernels are compiled for. The baseline runs on any CPU.
enum class Isa : uint8_t { kBaseline, kAvx2, kAvx512, kNeon };

// "baseline", "avx2", "avx512" or "neon".
std::string_view NameOf(Isa isa);

// Those that this CPU and its operating system can run, slowest first.
std::span<const Isa> SupportedIsas();

// Whether kAvx512 or kNeon is supported, and has the extension for 8-bit dot products.
bool HasByteDotProducts();

// The fastest of `supported` that is no faster than the one named. An empty name sets no limit.
// Throws InputError for an unknown name.
Isa CappedIsa(std::span<const Isa> supported, std::string_view cap);

// The fastest supported one, capped by the environment variable VIVACE_ISA as first read.
Isa ActiveIsa();

}  // namespace vivace
