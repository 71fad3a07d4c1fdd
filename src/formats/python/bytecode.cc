#include "formats/python/bytecode.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "base/fail.h"
#include "formats/python/opcodes.h"

namespace vivace::cpython {
namespace {

using enum Instruction::Kind;

// Reads bytecode as one dialect. It is strict, since that is what tells the dialects apart.
class Decoder {
 public:
  Decoder(const Code& code, Dialect dialect) : code_(code), dialect_(dialect) {}

  std::optional<std::vector<Instruction>> Run() {
    std::string_view rest = code_.bytecode;
    while (result_.empty() || result_.back().kind != kReturn) {
      const Opcode* opcode = rest.size() >= 2 ? Find(rest[0]) : nullptr;
      if (opcode == nullptr) return std::nullopt;
      const size_t size = 2 + 2 * opcode->caches[dialect_];
      if (rest.size() < size || rest.find_first_not_of('\0', 2) < size) return std::nullopt;
      const uint32_t argument = (std::exchange(extension_, 0) << 8) | static_cast<uint8_t>(rest[1]);
      if (!Translate(*opcode, argument)) return std::nullopt;
      after_marker_ = opcode->form == Form::kMarker;
      rest.remove_prefix(size);
    }
    // From 3.11 on, a try statement may show only in the handlers after the return.
    if (!rest.empty() && dialect_ != k36To310) return std::nullopt;
    return std::move(result_);
  }

  // Before 3.6 an opcode has an argument of two bytes, or none.
  std::optional<std::vector<Instruction>> RunOld() {
    constexpr uint8_t kFirstWithArgument = 90;
    for (std::string_view rest = code_.bytecode;
         result_.empty() || result_.back().kind != kReturn;) {
      const size_t size =
          !rest.empty() && static_cast<uint8_t>(rest[0]) < kFirstWithArgument ? 1 : 3;
      if (rest.size() < size) return std::nullopt;
      const auto byte = [&](size_t i) { return uint32_t{static_cast<uint8_t>(rest[i])}; };
      if (!TranslateOld(byte(0), size == 1 ? 0 : byte(1) | byte(2) << 8)) return std::nullopt;
      rest.remove_prefix(size);
    }
    return std::move(result_);
  }

 private:
  bool TranslateOld(uint8_t number, uint32_t argument) {
    const bool is_python2 = code_.layout == Code::kPython2;
    if (number == 131) return Add(kCallWithPairs, argument);
    if (is_python2 && (number == 21 || number == 58)) return Add(kClassicDivide);
    if (is_python2 && number >= 30 && number <= 33) {  // x[:], x[a:], x[:b] and x[a:b].
      if (number % 2 == 0) Add(kLoadInteger, 0);
      if (number == 32) Add(kRotate, 2);
      if (number < 32) Add(kLoadInteger, UINT32_MAX);
      return Add(kSubscriptRange);
    }
    // Later versions use these numbers for other things.
    if (number > 136 || number == 99 || number == 82 || number == 6) return false;
    const Opcode* opcode = Find(number);
    return opcode != nullptr && Translate(*opcode, argument);
  }

  const Opcode* Find(uint8_t number) const {
    for (const Opcode& opcode : Opcodes()) {
      if (number != 0 && opcode.numbers[dialect_] == number) return &opcode;
    }
    return nullptr;
  }

  bool Translate(const Opcode& opcode, uint32_t argument) {
    constexpr int kComparisonShift[kDialectCount] = {0, 0, 4, 5, 5};
    const uint32_t high = argument >> 4;
    const uint32_t low = argument & 15;
    // clang-format off
    switch (opcode.form) {
      case Form::kPlain: return Add(opcode.kind, argument);
      case Form::kFixed: return Add(opcode.kind, opcode.argument);
      case Form::kNothing: case Form::kMarker: return true;
      case Form::kExtension: extension_ = argument; return true;
      case Form::kKeywordNames: keywords_ = argument; return true;
      case Form::kCell: return Add(opcode.kind, code_.first_cell + argument);
      case Form::kFlagged: return Add(opcode.kind, argument >> 1);
      case Form::kOperator: return AddOperator(argument);
      case Form::kComparison: return Add(kCompare, argument >> kComparisonShift[dialect_]);
      case Form::kIntrinsic: return argument == 5 ? Add(kPositive) : argument == 6 && Add(kJoinTuple, 1);
      case Form::kStarCall: return (dialect_ == k314 ? after_marker_ : argument == 0) && Add(opcode.kind);
      case Form::kReturnConstant: return Add(kLoadConstant, argument) && Add(kReturn);
      case Form::kTwoLoads: return Add(kLoadVariable, high) && Add(kLoadVariable, low);
      case Form::kTwoStores: return Add(kStoreVariable, high) && Add(kStoreVariable, low);
      case Form::kStoreAndLoad: return Add(kStoreVariable, high) && Add(kLoadVariable, low);
    }
    // clang-format on
    return false;
  }

  // The operators are followed by their in-place forms, and then by subscripting.
  bool AddOperator(uint32_t argument) {
    constexpr uint32_t kCount = Instruction::kOperatorCount;
    if (argument == 2 * kCount) return dialect_ == k314 && Add(kSubscript);
    return argument < kCount ? Add(kBinary, argument) : Add(kInPlace, argument - kCount);
  }

  bool Add(Instruction::Kind kind, size_t argument = 0) {
    if (kind == kCall && keywords_) {
      const uint32_t names = *keywords_;
      keywords_.reset();
      return Add(kLoadConstant, names) && Add(kCallWithKeywords, argument);
    }
    result_.push_back({kind, static_cast<uint32_t>(argument)});
    return IsValid(kind, argument);
  }

  bool IsValid(Instruction::Kind kind, size_t argument) const {
    // clang-format off
    switch (kind) {
      case kLoadConstant: return argument < code_.constants.size();
      case kLoadVariable: case kStoreVariable: return argument < code_.variables.size();
      case kLoadGlobal: case kLoadAttribute: case kImport: case kImportFrom:
        return argument < code_.names.size();
      case kCopy: case kSwap: case kRotate: return argument > 0;
      case kBinary: case kInPlace: return argument < Instruction::kOperatorCount;
      case kCompare: return argument < Instruction::kComparisonCount;
      case kBuildSlice: return argument == 2 || argument == 3;
      case kAppend: case kExtend: return argument == 1;
      default: return true;
    }
    // clang-format on
  }

  const Code& code_;
  Dialect dialect_;
  std::vector<Instruction> result_;
  uint32_t extension_ = 0;
  std::optional<uint32_t> keywords_;
  bool after_marker_ = false;
};

}  // namespace

std::vector<Instruction> Decode(const Code& code) {
  std::optional<std::vector<Instruction>> agreed;
  if (code.layout <= Code::kFrom30) agreed = Decoder(code, k36To310).RunOld();
  for (const Dialect dialect : {k36To310, k311, k312, k313, k314}) {
    if (code.layout == Code::kPython2) break;
    if ((dialect == k36To310) == (code.layout == Code::kFrom311)) continue;
    auto reading = Decoder(code, dialect).Run();
    if (!reading) continue;
    if (agreed && *agreed != *reading) {
      Fail<UnsupportedError>("its code means different things in different versions of Python");
    }
    agreed = std::move(reading);
  }
  if (!agreed) {
    Fail<UnsupportedError>(
        "its code has a branch, a loop, an inner function or something else beyond plain "
        "expressions and assignments, or is not from Python 2.7 to 3.14");
  }
  return std::move(*agreed);
}

}  // namespace vivace::cpython
