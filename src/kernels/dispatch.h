#pragma once

#include "kernels/isa.h"

namespace vivace {

// A family of kernels is a struct of function pointers. Its file in simd/ defines this function,
// with VIVACE_EXPORT_LOOPS, and is compiled once for each instruction set.
template <typename Loops, Isa kIsa>
const Loops& CompiledLoops();

// `isa` must be one of SupportedIsas().
template <typename Loops>
const Loops& LoopsFor(Isa isa) {
#if defined(__x86_64__)
  if (isa == Isa::kAvx512) return CompiledLoops<Loops, Isa::kAvx512>();
  if (isa == Isa::kAvx2) return CompiledLoops<Loops, Isa::kAvx2>();
#else
  if (isa == Isa::kNeon) return CompiledLoops<Loops, Isa::kNeon>();
#endif
  return CompiledLoops<Loops, Isa::kBaseline>();
}

}  // namespace vivace
