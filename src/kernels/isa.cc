#include "kernels/isa.h"

#if defined(__x86_64__)
#include <cpuid.h>
#else
#include <sys/auxv.h>
#endif

#include <algorithm>
#include <array>
#include <vector>

#include "base/fail.h"
#include "base/files.h"

namespace vivace {
namespace {

// In the order of the enum, which for each architecture is also that of speed.
constexpr std::array<std::string_view, 4> kNames = {"baseline", "avx2", "avx512", "neon"};

struct Cpu {
  std::vector<Isa> isas = {Isa::kBaseline};
  bool byte_dots = false;
};

#if defined(__x86_64__)

#ifdef VIVACE_EMULATE_AVX512
constexpr bool kEmulateAvx512 = true;
#else
constexpr bool kEmulateAvx512 = false;
#endif

bool HasAll(uint32_t bits, uint32_t wanted) { return (bits & wanted) == wanted; }

// Which registers the operating system saves when it switches threads.
uint32_t SavedRegisters() {
  uint32_t low = 0;
  asm volatile("xgetbv" : "=a"(low) : "c"(0) : "edx");
  return low;
}

Cpu Detect() {
  constexpr uint32_t kYmmState = 0x06;
  constexpr uint32_t kZmmState = 0xe6;
  constexpr uint32_t kAvx =
      bit_SSSE3 | bit_SSE4_1 | bit_SSE4_2 | bit_POPCNT | bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C;
  constexpr uint32_t kAvx2 = bit_AVX2 | bit_BMI | bit_BMI2;
  constexpr uint32_t kAvx512 = bit_AVX512F | bit_AVX512VL | bit_AVX512DQ | bit_AVX512BW;

  Cpu cpu;
  uint32_t eax = 0, ebx = 0, ecx = 0, edx = 0;
  if (!__get_cpuid(1, &eax, &ebx, &ecx, &edx) || !HasAll(ecx, kAvx)) return cpu;
  if (!__get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) || !HasAll(ebx, kAvx2)) return cpu;
  if (!HasAll(SavedRegisters(), kYmmState)) return cpu;
  cpu.isas.push_back(Isa::kAvx2);
  const bool avx512 = HasAll(ebx, kAvx512) && HasAll(SavedRegisters(), kZmmState);
  if (avx512 || kEmulateAvx512) cpu.isas.push_back(Isa::kAvx512);
  cpu.byte_dots = (avx512 && HasAll(ecx, bit_AVX512VNNI)) || kEmulateAvx512;
  return cpu;
}

#else

// NEON is part of AArch64.
Cpu Detect() { return {{Isa::kBaseline, Isa::kNeon}, (getauxval(AT_HWCAP) & HWCAP_ASIMDDP) != 0}; }

#endif

const Cpu& ThisCpu() {
  static const Cpu cpu = Detect();
  return cpu;
}

}  // namespace

std::string_view NameOf(Isa isa) { return kNames[static_cast<size_t>(isa)]; }

std::span<const Isa> SupportedIsas() { return ThisCpu().isas; }

bool HasByteDotProducts() { return ThisCpu().byte_dots; }

Isa CappedIsa(std::span<const Isa> supported, std::string_view cap) {
  if (cap.empty()) return supported.back();
  const auto named = std::find(kNames.begin(), kNames.end(), cap);
  if (named == kNames.end()) {
    Fail<InputError>("VIVACE_ISA is {}, but must be baseline, avx2, avx512 or neon.", Quote(cap));
  }
  const auto limit = static_cast<Isa>(named - kNames.begin());
  return *std::find_if(supported.rbegin(), supported.rend(), [&](Isa isa) { return isa <= limit; });
}

Isa ActiveIsa() {
  static const Isa active =
      CappedIsa(SupportedIsas(), EnvironmentVariable("VIVACE_ISA").value_or(""));
  return active;
}

}  // namespace vivace
