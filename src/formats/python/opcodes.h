#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "formats/python/bytecode.h"

namespace vivace::cpython {

// Versions of Python that agree on the opcodes of straight-line code.
enum Dialect : uint8_t { k36To310, k311, k312, k313, k314, kDialectCount };

// How an opcode becomes instructions.
enum class Form : uint8_t {
  kPlain,  // One instruction, with the opcode's argument.
  kFixed,  // One instruction, with Opcode::argument.
  kNothing,
  kMarker,        // Pushes the marker that a call has beside its callable.
  kExtension,     // The high bits of the next argument.
  kKeywordNames,  // The constant that names the keywords of the next call.
  kCell,          // The argument counts from Code::first_cell.
  kFlagged,       // The lowest bit of the argument is not part of it.
  kOperator,
  kComparison,
  kIntrinsic,
  kStarCall,
  kReturnConstant,
  kTwoLoads,  // These three have two places of four bits in one argument.
  kTwoStores,
  kStoreAndLoad,
};

struct Opcode {
  std::array<uint8_t, kDialectCount> numbers;  // Zero where a dialect lacks it.
  Form form;
  Instruction::Kind kind = Instruction::kPop;
  uint8_t argument = 0;
  std::array<uint8_t, kDialectCount> caches = {};  // How many words of zeros follow it.
};

std::span<const Opcode> Opcodes();

}  // namespace vivace::cpython
