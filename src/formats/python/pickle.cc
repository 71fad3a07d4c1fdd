#include "formats/python/pickle.h"

#include <utf8proc.h>

#include <bit>
#include <charconv>
#include <unordered_map>

#include "base/byte_reader.h"
#include "base/fail.h"

namespace vivace::cpython {
namespace {

// Under the names that Python's pickletools gives them.
enum Opcode : uint8_t {
  // clang-format off
  kMark = '(', kStop = '.', kPop = '0', kPopMark = '1', kProto = 0x80, kFrame = 0x95,
  kNone = 'N', kNewTrue = 0x88, kNewFalse = 0x89, kFloat = 'F', kBinFloat = 'G',
  kInt = 'I', kLong = 'L', kBinInt = 'J', kBinInt1 = 'K', kBinInt2 = 'M', kLong1 = 0x8a,
  kString = 'S', kBinString = 'T', kShortBinString = 'U', kBinBytes = 'B', kShortBinBytes = 'C',
  kUnicode = 'V', kBinUnicode = 'X', kShortBinUnicode = 0x8c, kBinUnicode8 = 0x8d,
  kEmptyTuple = ')', kTuple = 't', kTuple1 = 0x85, kTuple2 = 0x86, kTuple3 = 0x87,
  kEmptyList = ']', kList = 'l', kAppend = 'a', kAppends = 'e',
  kEmptyDict = '}', kDict = 'd', kSetItem = 's', kSetItems = 'u',
  kPut = 'p', kBinPut = 'q', kLongBinPut = 'r', kMemoize = 0x94,
  kGet = 'g', kBinGet = 'h', kLongBinGet = 'j',
  kGlobal = 'c', kStackGlobal = 0x93, kReduce = 'R', kNewObj = 0x81, kBuild = 'b',
  // clang-format on
};

template <typename T, typename... Base>
T Parsed(std::string_view text, Base... base) {
  T number = 0;
  const auto [end, error] =
      std::from_chars(text.data(), text.data() + text.size(), number, base...);
  if (error != std::errc() || end != text.data() + text.size()) {
    Fail<FormatError>("the pickle has {} in place of a number", Quote(text));
  }
  return number;
}

// Protocol 0 writes text as Latin-1, with \uXXXX and \UXXXXXXXX for the rest.
std::string UnescapedText(std::string_view line) {
  std::string text;
  while (!line.empty()) {
    const size_t digits = line.starts_with("\\u") ? 4 : line.starts_with("\\U") ? 8 : 0;
    const int32_t code =
        digits == 0 ? static_cast<uint8_t>(line[0]) : Parsed<int32_t>(line.substr(2, digits), 16);
    uint8_t bytes[4];
    text.append(bytes, bytes + utf8proc_encode_char(code, bytes));
    line.remove_prefix(std::min(digits == 0 ? 1 : digits + 2, line.size()));
  }
  return text;
}

// And Python 2's strings as their repr.
std::string UnescapedBytes(std::string_view line) {
  std::string bytes;
  for (size_t at = 1; at + 1 < line.size(); ++at) {
    if (line[at] != '\\') {
      bytes += line[at];
    } else if (const char kind = line[++at]; kind == 'x') {
      bytes += static_cast<char>(Parsed<uint8_t>(line.substr(at + 1, 2), 16));
      at += 2;
    } else {
      bytes += kind == 'n' ? '\n' : kind == 't' ? '\t' : kind == 'r' ? '\r' : kind;
    }
  }
  return bytes;
}

class Unpickler {
 public:
  Unpickler(std::string_view bytes, FunctionRef<bool(std::string_view)> admits, Heap& heap)
      : bytes_(bytes), reader_(bytes, "the pickle"), admits_(admits), heap_(heap) {}

  const Object& Run() {
    for (uint8_t opcode = 0; (opcode = reader_.Read<uint8_t>()) != kStop;) {
      if (!Scalar(opcode) && !Container(opcode) && !Instance(opcode) && !Bookkeeping(opcode)) {
        Fail<FormatError>("byte {}, of value {}, is not part of a pickle of plain data",
                          reader_.position() - 1, opcode);
      }
    }
    return Top();
  }

 private:
  // Each of these carries out an opcode of its family, or returns false.
  bool Scalar(uint8_t opcode) {
    // clang-format off
    switch (opcode) {
      case kNone: return Push({});
      case kNewTrue: return Push({Object::kBool, 1});
      case kNewFalse: return Push({Object::kBool, 0});
      case kInt: case kLong: return PushDecimal(Line());
      case kBinInt: return Push({Object::kInt, reader_.Read<int32_t>()});
      case kBinInt1: return Push({Object::kInt, reader_.Read<uint8_t>()});
      case kBinInt2: return Push({Object::kInt, reader_.Read<uint16_t>()});
      case kLong1: return Push({Object::kInt, SignedOfSize(reader_.Read<uint8_t>())});
      case kFloat: return Push({Object::kFloat, 0, Parsed<double>(Line())});
      case kBinFloat: return Push({Object::kFloat, 0, BigEndianDouble()});
      case kString: return PushText(Object::kBytes, UnescapedBytes(Line()));
      case kBinString: case kBinBytes: return PushText(Object::kBytes, Counted(4));
      case kShortBinString: case kShortBinBytes: return PushText(Object::kBytes, Counted(1));
      case kUnicode: return PushText(Object::kText, UnescapedText(Line()));
      case kShortBinUnicode: return PushText(Object::kText, Counted(1));
      case kBinUnicode: return PushText(Object::kText, Counted(4));
      case kBinUnicode8: return PushText(Object::kText, Counted(8));
      default: return false;
    }
    // clang-format on
  }

  bool Container(uint8_t opcode) {
    // clang-format off
    switch (opcode) {
      case kEmptyTuple: return Collect(Object::kTuple, 0);
      case kTuple1: case kTuple2: case kTuple3: return Collect(Object::kTuple, opcode - kTuple1 + 1);
      case kTuple: return Collect(Object::kTuple, CountSinceMark());
      case kEmptyList: return Collect(Object::kList, 0);
      case kList: return Collect(Object::kList, CountSinceMark());
      case kEmptyDict: return Collect(Object::kDict, 0);
      case kDict: return Collect(Object::kDict, CountSinceMark());
      case kAppend: return Extend(1);
      case kSetItem: return Extend(2);
      case kAppends: case kSetItems: return Extend(CountSinceMark());
      default: return false;
    }
    // clang-format on
  }

  bool Instance(uint8_t opcode) {
    if (opcode == kGlobal) {
      const std::string_view module = Line();
      return PushGlobal(module, Line());
    }
    if (opcode != kStackGlobal && opcode != kReduce && opcode != kNewObj && opcode != kBuild) {
      return false;
    }
    const auto operands = Pop(opcode == kBuild ? 1 : 2);
    if (opcode == kStackGlobal) return PushGlobal(operands[0]->text, operands[1]->text);
    if (opcode == kBuild) {
      Top().state = operands[0];
      return true;
    }
    return Push({.kind = Object::kInstance, .maker = operands[0], .arguments = operands[1]});
  }

  bool Bookkeeping(uint8_t opcode) {
    // clang-format off
    switch (opcode) {
      case kProto: reader_.Skip(1); break;
      case kFrame: reader_.Skip(8); break;
      case kMark: marks_.push_back(stack_.size()); break;
      case kPop: Pop(1); break;
      case kPopMark: Pop(CountSinceMark()); break;
      case kMemoize: memo_.insert_or_assign(memo_.size(), &Top()); break;
      case kPut: memo_[Parsed<uint64_t>(Line())] = &Top(); break;
      case kBinPut: memo_[reader_.Read<uint8_t>()] = &Top(); break;
      case kLongBinPut: memo_[reader_.Read<uint32_t>()] = &Top(); break;
      case kGet: Recall(Parsed<uint64_t>(Line())); break;
      case kBinGet: Recall(reader_.Read<uint8_t>()); break;
      case kLongBinGet: Recall(reader_.Read<uint32_t>()); break;
      default: return false;
    }
    // clang-format on
    return true;
  }

  std::string_view Line() {
    const size_t end = std::min(bytes_.find('\n', reader_.position()), bytes_.size());
    const std::string_view line = reader_.Take(end - reader_.position());
    reader_.Skip(1);
    return line;
  }
  std::string Counted(size_t width) {
    return std::string(reader_.Take(reader_.ReadUnsigned(width)));
  }
  double BigEndianDouble() {
    return std::bit_cast<double>(__builtin_bswap64(reader_.Read<uint64_t>()));
  }
  int64_t SignedOfSize(size_t size) {
    if (size > 8) Fail<UnsupportedError>("the pickle holds an integer of {} bytes", size);
    const size_t spare = (64 - 8 * size) % 64;
    return static_cast<int64_t>(reader_.ReadUnsigned(size) << spare) >> spare;
  }

  bool Push(Object object) {
    stack_.push_back(&heap_.emplace_back(std::move(object)));
    return true;
  }
  bool PushText(Object::Kind kind, std::string text) {
    return Push({.kind = kind, .text = std::move(text)});
  }
  bool PushDecimal(std::string_view line) {
    if (line.ends_with('L')) line.remove_suffix(1);
    return Push(
        {line == "00" || line == "01" ? Object::kBool : Object::kInt, Parsed<int64_t>(line)});
  }
  bool PushGlobal(std::string_view module, std::string_view name) {
    std::string path = fmt::format("{}.{}", module, name);
    if (!admits_(path))
      Fail<UnsupportedError>("the pickle refers to {}, which is not admitted", Quote(path));
    return PushText(Object::kGlobal, std::move(path));
  }
  bool Collect(Object::Kind kind, size_t count) {
    return Push({.kind = kind, .items = Pop(count)});
  }
  bool Extend(size_t count) {
    const auto more = Pop(count);
    Top().items.insert(Top().items.end(), more.begin(), more.end());
    return true;
  }
  void Recall(uint64_t key) {
    const auto found = memo_.find(key);
    if (found == memo_.end()) ThrowMissing();
    stack_.push_back(found->second);
  }

  Object& Top() {
    if (stack_.empty()) ThrowMissing();
    return *stack_.back();
  }
  std::vector<const Object*> Pop(size_t count) {
    if (count > stack_.size()) ThrowMissing();
    std::vector<const Object*> taken(stack_.end() - static_cast<ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return taken;
  }
  size_t CountSinceMark() {
    if (marks_.empty() || marks_.back() > stack_.size()) ThrowMissing();
    const size_t count = stack_.size() - marks_.back();
    marks_.pop_back();
    return count;
  }
  [[noreturn]] void ThrowMissing() const {
    Fail<FormatError>("at byte {}, the pickle uses a value that it has not made",
                      reader_.position());
  }

  std::string_view bytes_;
  ByteReader reader_;
  FunctionRef<bool(std::string_view)> admits_;
  Heap& heap_;
  std::vector<Object*> stack_;
  std::vector<size_t> marks_;
  std::unordered_map<uint64_t, Object*> memo_;
};

}  // namespace

const Object& Unpickle(std::string_view bytes, FunctionRef<bool(std::string_view)> admits,
                       Heap& heap) {
  return Unpickler(bytes, admits, heap).Run();
}

}  // namespace vivace::cpython
