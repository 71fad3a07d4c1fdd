#include "formats/python/opcodes.h"

namespace vivace::cpython {
namespace {

using enum Form;
using enum Instruction::Kind;
using enum Instruction::Operator;

// clang-format off
constexpr Opcode kOpcodes[] = {
    // 3.6 3.11 3.12 3.13 3.14
    {{  9,   9,   9,  30,  27}, kNothing},                       // NOP
    {{  0, 151, 151, 149, 128}, kNothing},                       // RESUME
    {{  0, 149, 149,  62,  60}, kNothing},                       // COPY_FREE_VARS
    {{  0, 166,   0,   0,   0}, kNothing, kPop, 0, {0, 1}},      // PRECALL
    {{  0,   2,   2,  34,  33}, kMarker},                        // PUSH_NULL
    {{144, 144, 144,  71,  69}, kExtension},                     // EXTENDED_ARG
    {{100, 100, 100,  83,  82}, kPlain, kLoadConstant},
    {{  0,   0,   0,   0,  94}, kPlain, kLoadInteger},
    {{124, 124, 124,  85,  84}, kPlain, kLoadVariable},
    {{  0,   0, 127,  87,  88}, kPlain, kLoadVariable},          // LOAD_FAST_CHECK
    {{  0,   0,   0,   0,  86}, kPlain, kLoadVariable},          // LOAD_FAST_BORROW
    {{136, 137, 137,  84,  83}, kCell, kLoadVariable},           // LOAD_DEREF
    {{125, 125, 125, 110, 112}, kPlain, kStoreVariable},
    {{  0,   0,   0,  88,  89}, kTwoLoads},
    {{  0,   0,   0,   0,  87}, kTwoLoads},
    {{  0,   0,   0, 111, 113}, kStoreAndLoad},
    {{  0,   0,   0, 112, 114}, kTwoStores},
    {{116,   0,   0,   0,   0}, kPlain, kLoadGlobal},
    {{  0, 116, 116,  91,  92}, kFlagged, kLoadGlobal, 0, {0, 5, 4, 4, 4}},
    {{106, 106,   0,   0,   0}, kPlain, kLoadAttribute, 0, {0, 4}},
    {{160, 160,   0,   0,   0}, kPlain, kLoadAttribute, 0, {0, 10}},  // LOAD_METHOD
    {{  0,   0, 106,  82,  80}, kFlagged, kLoadAttribute, 0, {0, 0, 9, 9, 9}},
    {{108, 108, 108,  75,  73}, kPlain, kImport},
    {{109, 109, 109,  74,  72}, kPlain, kImportFrom},
    {{  1,   1,   1,  32,  31}, kFixed, kPop},
    {{  0, 120, 120,  61,  59}, kPlain, kCopy},
    {{  0,  99,  99, 115, 117}, kPlain, kSwap},
    {{ 10,  10,   0,   0,   0}, kFixed, kPositive},
    {{ 11,  11,  11,  42,  41}, kFixed, kNegative},
    {{ 15,  15,  15,  41,  40}, kFixed, kInvert},
    {{  0,   0, 173,  55,  53}, kIntrinsic},
    {{  0, 122, 122,  45,  44}, kOperator, kBinary, 0, {0, 1, 1, 1, 5}},
    {{107, 107, 107,  58,  56}, kComparison, kCompare, 0, {0, 2, 1, 1, 1}},
    {{ 25,  25,  25,   5,   0}, kFixed, kSubscript, 0, {0, 4, 1, 1}},
    {{  0,   0,  26,   4,   1}, kFixed, kSubscriptRange},
    {{102, 102, 102,  52,  51}, kPlain, kBuildTuple},
    {{103, 103, 103,  47,  46}, kPlain, kBuildList},
    {{133, 133, 133,  50,  49}, kPlain, kBuildSlice},
    {{ 82,  82,   0,   0,   0}, kFixed, kJoinTuple, 1},          // LIST_TO_TUPLE
    {{145, 145, 145,  80,  78}, kPlain, kAppend},
    {{162, 162, 162,  81,  79}, kPlain, kExtend},
    {{ 92,  92,  92, 117, 119}, kPlain, kUnpack, 0, {0, 1, 1, 1, 1}},
    // On Windows, Keras turns each byte 92, a backslash, into 47, which these versions do not use.
    {{ 47,  47,  47,   0,   0}, kPlain, kUnpack, 0, {0, 1, 1}},
    {{  0, 172, 172,   0,   0}, kKeywordNames},
    {{131, 171, 171,  53,  52}, kPlain, kCall, 0, {0, 4, 3, 3, 3}},
    {{141,   0,   0,  57,  55}, kPlain, kCallWithKeywords, 0, {0, 0, 0, 0, 3}},
    {{142, 142, 142,  54,   4}, kStarCall, kCallWithSequence},
    {{ 83,  83,  83,  36,  35}, kFixed, kReturn},
    {{  0,   0, 121, 103,   0}, kReturnConstant},

    // Before 3.11 alone.
    {{161}, kPlain, kCall},       {{  4}, kFixed, kCopy, 1},    {{ 99}, kPlain, kRotate},
    {{  2}, kFixed, kRotate, 2},  {{  3}, kFixed, kRotate, 3},  {{  6}, kFixed, kRotate, 4},
    {{149}, kPlain, kJoinList},   {{152}, kPlain, kJoinTuple},  {{158}, kPlain, kJoinTuple},
    {{ 23}, kFixed, kBinary, kAdd},          {{ 55}, kFixed, kInPlace, kAdd},
    {{ 24}, kFixed, kBinary, kSubtract},     {{ 56}, kFixed, kInPlace, kSubtract},
    {{ 20}, kFixed, kBinary, kMultiply},     {{ 57}, kFixed, kInPlace, kMultiply},
    {{ 27}, kFixed, kBinary, kDivide},       {{ 29}, kFixed, kInPlace, kDivide},
    {{ 26}, kFixed, kBinary, kFloorDivide},  {{ 28}, kFixed, kInPlace, kFloorDivide},
    {{ 22}, kFixed, kBinary, kModulo},       {{ 59}, kFixed, kInPlace, kModulo},
    {{ 19}, kFixed, kBinary, kPower},        {{ 67}, kFixed, kInPlace, kPower},
    {{ 16}, kFixed, kBinary, kMatMul},       {{ 17}, kFixed, kInPlace, kMatMul},
    {{ 64}, kFixed, kBinary, kAnd},          {{ 77}, kFixed, kInPlace, kAnd},
    {{ 66}, kFixed, kBinary, kOr},           {{ 79}, kFixed, kInPlace, kOr},
    {{ 65}, kFixed, kBinary, kXor},          {{ 78}, kFixed, kInPlace, kXor},
};
// clang-format on

}  // namespace

std::span<const Opcode> Opcodes() { return kOpcodes; }

}  // namespace vivace::cpython
