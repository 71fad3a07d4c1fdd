#include "formats/python/marshal.h"

#include <algorithm>
#include <optional>

#include "base/byte_reader.h"
#include "base/fail.h"
#include "base/limits.h"

namespace vivace::cpython {
namespace {

constexpr uint8_t kRemembered = 0x80;  // On a type code: later objects may refer to this one.
class Unmarshaller {
 public:
  Unmarshaller(std::string_view bytes, Code::Layout layout)
      : reader_(bytes, "the function"), layout_(layout), budget_(16 * bytes.size()) {}

  Code Run() {
    const auto type = reader_.Read<uint8_t>();
    if ((type & ~kRemembered) != 'c') Fail<FormatError>("it is not a code object");
    if (type & kRemembered) remembered_.push_back(&heap_->emplace_back());
    Code code = ReadCode(0);
    if (!reader_.done()) Fail<FormatError>("bytes follow the code object");
    code.heap = heap_;
    return code;
  }

 private:
  Code ReadCode(int depth) {
    Code code = {.layout = layout_};
    code.positional_count = Count();
    if (layout_ >= Code::kFrom38) Count();  // Of those that are positional only.
    if (layout_ != Code::kPython2) code.keyword_only_count = Count();
    reader_.Skip(layout_ == Code::kFrom311 ? 4 : 8);  // The sizes of the frame.
    const auto flags = reader_.Read<uint32_t>();
    code.has_star_args = (flags & 4) != 0;
    code.has_star_keywords = (flags & 8) != 0;
    code.bytecode = Text(Read(depth), Object::kBytes);
    code.constants = Items(Read(depth));
    code.names = Names(depth);
    ReadVariables(code, depth);
    Text(Read(depth), Object::kText);  // The file.
    code.name = Text(Read(depth), Object::kText);
    if (layout_ == Code::kFrom311) Text(Read(depth), Object::kText);   // The qualified name.
    Count();                                                           // The first line.
    Text(Read(depth), Object::kBytes);                                 // The other lines.
    if (layout_ == Code::kFrom311) Text(Read(depth), Object::kBytes);  // The exception handlers.
    const size_t parameters = code.positional_count + code.keyword_only_count + code.has_star_args +
                              code.has_star_keywords;
    if (parameters + code.closure_count > code.variables.size()) {
      Fail<FormatError>("it has more parameters than variables");
    }
    return code;
  }

  void ReadVariables(Code& code, int depth) {
    code.variables = Names(depth);
    if (layout_ == Code::kFrom311) {
      const std::string kinds = Text(Read(depth), Object::kBytes);
      code.closure_count = std::count(kinds.begin(), kinds.end(), '\x80');
      return;
    }
    const std::vector<std::string> closure = Names(depth);
    const std::vector<std::string> cells = Names(depth);
    code.first_cell = code.variables.size();
    code.closure_count = closure.size();
    code.variables.insert(code.variables.end(), cells.begin(), cells.end());
    code.variables.insert(code.variables.end(), closure.begin(), closure.end());
  }

  const Object& Read(int depth) {
    CheckNesting(depth, "its constants");
    const auto type = reader_.Read<uint8_t>();
    if (static_cast<char>(type) == (layout_ == Code::kPython2 ? 'R' : 'r')) {
      const size_t index = Count();
      if (index >= remembered_.size()) Fail<FormatError>("it refers to an object that it lacks");
      return *remembered_[index];
    }
    Object& object = heap_->emplace_back();
    if (layout_ == Code::kPython2 ? type == 't' : type & kRemembered)
      remembered_.push_back(&object);
    return object = ReadContents(static_cast<char>(type & ~kRemembered), depth + 1);
  }

  Object ReadContents(char type, int depth) {
    // clang-format off
    switch (type) {
      case 'N': return {Object::kNone};
      case '.': return {Object::kEllipsis};
      case 'F': case 'T': return {Object::kBool, type == 'T' ? 1 : 0};
      case 'i': return {Object::kInt, reader_.Read<int32_t>()};
      case 'I': return {Object::kInt, reader_.Read<int64_t>()};
      case 'l': return ReadLong();
      case 'g': return {Object::kFloat, 0, reader_.Read<double>()};
      case 's': return ReadText(Object::kBytes, Count());
      case 'a': case 'A': case 't': case 'u': return ReadText(Object::kText, Count());
      case 'z': case 'Z': return ReadText(Object::kText, reader_.Read<uint8_t>());
      case '(': return ReadItems(Object::kTuple, Count(), depth);
      case ')': return ReadItems(Object::kTuple, reader_.Read<uint8_t>(), depth);
      case ':': return ReadItems(Object::kSlice, 3, depth);
      case '>': ReadItems(Object::kTuple, Count(), depth); return Opaque("a set");
      case 'y': reader_.Skip(16); return Opaque("a complex number");
      case 'c': ReadCode(depth); return Opaque("an inner function or a comprehension");
      default: Fail<FormatError>("it has an object of type {}", Quote({&type, 1}));
    }
    // clang-format on
  }

  // The number of its 15-bit digits carries its sign.
  Object ReadLong() {
    const int64_t count = reader_.Read<int32_t>();
    ByteReader digits(reader_.Take(2 * std::abs(count)), "an integer");
    __int128 magnitude = 0;
    for (int shift = 0; shift < 90 && !digits.done(); shift += 15) {
      magnitude += static_cast<__int128>(digits.Read<uint16_t>()) << shift;
    }
    if (!digits.done() || magnitude > INT64_MAX) return Opaque("an integer of over 64 bits");
    return {Object::kInt, static_cast<int64_t>(count < 0 ? -magnitude : magnitude)};
  }

  Object ReadText(Object::Kind kind, size_t size) {
    return {.kind = kind, .text = std::string(reader_.Take(size))};
  }
  Object ReadItems(Object::Kind kind, size_t count, int depth) {
    Object object = {kind};
    for (; count > 0; --count) object.items.push_back(&Read(depth));
    return object;
  }
  static Object Opaque(const char* what) { return {.kind = Object::kOpaque, .text = what}; }

  size_t Count() { return reader_.Read<uint32_t>(); }
  std::vector<std::string> Names(int depth) {
    std::vector<std::string> names;
    for (const Object* name : Items(Read(depth))) names.push_back(Text(*name, Object::kText));
    return names;
  }
  const std::string& Text(const Object& object, Object::Kind kind) {
    return Used(object, kind).text;
  }
  const std::vector<const Object*>& Items(const Object& object) {
    return Used(object, Object::kTuple).items;
  }

  // References could make a small file cost much, so each use counts against a budget.
  const Object& Used(const Object& object, Object::Kind kind) {
    const size_t size = object.text.size() + object.items.size();
    const bool is_either = layout_ == Code::kPython2 && kind != Object::kTuple &&
                           (object.kind == Object::kText || object.kind == Object::kBytes);
    if ((object.kind != kind && !is_either) || size > budget_)
      Fail<FormatError>("it has a field of the wrong kind");
    budget_ -= size;
    return object;
  }

  ByteReader reader_;
  Code::Layout layout_;
  size_t budget_;
  std::shared_ptr<Heap> heap_ = std::make_shared<Heap>();
  std::vector<const Object*> remembered_;
};

}  // namespace

Code UnmarshalCode(std::string_view bytes) {
  std::vector<Code> readings;
  for (const Code::Layout layout : {Code::kPython2, Code::kFrom30, Code::kFrom38, Code::kFrom311}) {
    try {
      readings.push_back(Unmarshaller(bytes, layout).Run());
    } catch (const FormatError&) {
      // It is not in this layout.
    }
  }
  if (readings.size() != 1) {
    Fail<UnsupportedError>("its code is damaged, or was compiled by a Python older than 2.7");
  }
  return std::move(readings[0]);
}

}  // namespace vivace::cpython
