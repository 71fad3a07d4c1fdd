#pragma once

#include <cstdint>
#include <vector>

#include "formats/python/marshal.h"

namespace vivace::cpython {

// One step of a stack machine that is the same for every version of Python. It has no jumps. A
// callable is one item on the stack, with no marker beside it.
struct Instruction {
  enum Kind : uint8_t {
    kLoadConstant,   // The argument is a place in Code::constants.
    kLoadInteger,    // The argument itself.
    kLoadVariable,   // A place in Code::variables.
    kStoreVariable,  // The same.
    kLoadGlobal,     // A place in Code::names.
    kLoadAttribute,  // The same.
    kImport,         // The same. Takes the level and the list of names to import.
    kImportFrom,     // The same. Leaves the module under the result.
    kPop,
    kCopy,    // Pushes the item at this depth, where the top is 1.
    kSwap,    // Swaps the top with the item at this depth.
    kRotate,  // Moves the top down to this depth.
    kPositive,
    kNegative,
    kInvert,
    kBinary,   // The argument is an Operator.
    kInPlace,  // The same, as in +=.
    kCompare,  // The argument is a Comparison.
    kSubscript,
    kSubscriptRange,  // x[start:stop].
    kBuildTuple,      // From this many items.
    kBuildList,
    kBuildSlice,
    kJoinTuple,  // From the items of this many sequences.
    kJoinList,
    kAppend,  // Adds the top, or for kExtend its items, to the list under it.
    kExtend,
    kUnpack,            // Into this many items, the first on top.
    kCall,              // With this many arguments.
    kCallWithKeywords,  // The same, under a tuple that names the last few.
    kCallWithSequence,  // f(*arguments).
    kCallWithPairs,     // Before 3.6. Bits 8 on count pairs of a name and a value, which come last.
    kClassicDivide,     // Python 2's /, which rounds down between integers.
    kReturn,
  };
  // In Python's own orders.
  enum Operator : uint8_t {
    kAdd,
    kAnd,
    kFloorDivide,
    kShiftLeft,
    kMatMul,
    kMultiply,
    kModulo,
    kOr,
    kPower,
    kShiftRight,
    kSubtract,
    kDivide,
    kXor,
    kOperatorCount
  };
  enum Comparison : uint8_t {
    kLess,
    kLessEqual,
    kEqual,
    kNotEqual,
    kGreater,
    kGreaterEqual,
    kComparisonCount
  };

  Kind kind;
  uint32_t argument = 0;

  friend bool operator==(const Instruction&, const Instruction&) = default;
};

// The bytecode up to its first return, which ends the result. Places and operators are in range.
// Every version from 2.7 to 3.14 that has the code's layout is tried. Throws UnsupportedError if
// none reads it as straight-line code, or if two do and disagree.
std::vector<Instruction> Decode(const Code& code);

}  // namespace vivace::cpython
