#include "import/keras/lambda/machine.h"

#include <algorithm>

#include "base/fail.h"
#include "import/keras/function_table.h"
#include "import/keras/lambda/names.h"
#include "import/keras/lambda/operators.h"

namespace vivace::keras::lambda {
namespace {

using cpython::Instruction;
using enum Instruction::Kind;

// A few instructions could build a nest too deep to walk, or one that doubles at each step.
class NestLimit {
 public:
  void Enter(int depth) {
    if (depth > 16 || ++count_ > 10'000) Fail<UnsupportedError>("it builds too large a list");
  }
  void Check(const Object& object, int depth = 0) {
    Enter(depth);
    if (!object.is_sequence() && object.kind() != Object::kSlice) return;
    for (const Object& item : object.items()) Check(item, depth + 1);
  }

 private:
  int count_ = 0;
};

Object ConstantOf(const cpython::Object& constant, NestLimit& limit, int depth = 0) {
  limit.Enter(depth);
  Object::Items items;
  for (const cpython::Object* item : constant.items)
    items.push_back(ConstantOf(*item, limit, depth + 1));
  // clang-format off
  switch (constant.kind) {
    case cpython::Object::kNone: return {};
    case cpython::Object::kEllipsis: return Object::Ellipsis();
    case cpython::Object::kBool: return constant.integer != 0;
    case cpython::Object::kInt: return constant.integer;
    case cpython::Object::kFloat: return constant.real;
    case cpython::Object::kText: case cpython::Object::kBytes: return constant.text;
    case cpython::Object::kTuple: return Object::Tuple(std::move(items));
    case cpython::Object::kSlice: return Object::Slice(items[0], items[1], items[2]);
    default: Fail<UnsupportedError>("it has {}", constant.text);
  }
  // clang-format on
}

// What the stack or a variable holds. Whether a name is a module, a function or a value shows only
// in what is done with it, so it stays a name until then.
struct Item {
  std::optional<Object> object;
  std::string name;  // A path if there is no object. Else empty, or an attribute of the object.
};

class Machine {
 public:
  Machine(const cpython::Code& code, const std::vector<std::optional<Object>>& variables,
          const Json& globals, const Version& version)
      : code_(code), globals_(globals), version_(version) {
    for (const std::optional<Object>& value : variables) variables_.push_back({value});
  }

  Object Run(std::span<const Instruction> instructions) {
    for (const Instruction& instruction : instructions)
      Step(instruction.kind, instruction.argument);
    return Pop();
  }

 private:
  void Step(Instruction::Kind kind, uint32_t argument) {
    // clang-format off
    switch (kind) {
      case kLoadConstant: return LoadConstant(*code_.constants[argument]);
      case kLoadInteger: return Push(int64_t{argument});
      case kLoadVariable: return LoadVariable(argument);
      case kStoreVariable: variables_[argument] = PopItem(); return;
      case kLoadGlobal: return LoadGlobal(code_.names[argument]);
      case kImport: return Import(code_.names[argument]);
      case kImportFrom: stack_.push_back(Item(*AtDepth(1))); [[fallthrough]];
      case kLoadAttribute: return LoadAttribute(code_.names[argument]);
      case kPop: PopItem(); return;
      case kCopy: return stack_.push_back(Item(*AtDepth(argument)));
      case kSwap: return std::iter_swap(AtDepth(argument), AtDepth(1));
      case kRotate: std::rotate(AtDepth(argument), AtDepth(1), stack_.end()); return;
      case kPositive: return Push(Pop());
      case kNegative: return Push(Negate(Pop(), version_));
      case kInvert: return Push(CallFunction("operator.invert", {{Pop().tensor()}}, version_));
      case kBinary: case kInPlace: case kCompare: case kSubscript: case kAppend: case kExtend:
        return Push(Combine(kind, argument, Pop(2)));
      case kSubscriptRange: Step(kBuildSlice, 2); return Step(kSubscript, 0);
      case kBuildTuple: return Push(Object::Tuple(Pop(argument)));
      case kBuildList: return Push(Object::List(Pop(argument)));
      case kBuildSlice: return BuildSlice(Pop(argument));
      case kJoinTuple: return Push(Object::Tuple(Joined(Pop(argument))));
      case kJoinList: return Push(Object::List(Joined(Pop(argument))));
      case kUnpack: return Unpack(argument);
      case kCall: return Call({Pop(argument)});
      case kCallWithKeywords: return Call(PopWithKeywords(argument));
      case kCallWithSequence: return Call({ItemsOf(Pop())});
      case kCallWithPairs: return Call(PopWithPairs(argument));
      case kClassicDivide: return ClassicDivide(Pop(2));
      case kReturn: return;
    }
    // clang-format on
  }

  Object Combine(Instruction::Kind kind, uint32_t argument, const Object::Items& operands) const {
    const Object& a = operands[0];
    const Object& b = operands[1];
    if (kind == kSubscript) return GetItem(a, b, version_);
    if (kind == kCompare)
      return Compare(static_cast<Instruction::Comparison>(argument), a, b, version_);
    if (kind == kAppend || kind == kExtend) {
      return Object::List(Joined({a, kind == kAppend ? Object::Tuple({b}) : b}));
    }
    // Other variables may hold the same list, and would have to change with it.
    if (kind == kInPlace && a.kind() == Object::kList)
      Fail<UnsupportedError>("it changes a list in place");
    return Operate(static_cast<Instruction::Operator>(argument), a, b, version_);
  }

  void LoadConstant(const cpython::Object& constant) {
    NestLimit limit;
    Push(ConstantOf(constant, limit));
  }

  void LoadGlobal(const std::string& name) {
    if (const Json* given = globals_.Find(name)) return Push(Object::FromJson(*given));
    if (name == "True" || name == "False") return Push(name == "True");  // Of Python 2.
    stack_.push_back({.name = PathOfGlobal(name)});
  }

  void LoadVariable(uint32_t place) {
    const Item& item = variables_[place];
    if (!item.object && item.name.empty()) {
      Fail<FormatError>("its variable {} has no value", Quote(code_.variables[place]));
    }
    stack_.push_back(item);
  }

  void LoadAttribute(const std::string& name) {
    constexpr size_t kLongestPath = 200;
    if (name.empty() || AtDepth(1)->name.size() > kLongestPath)
      Fail<FormatError>("it has a malformed name");
    if (AtDepth(1)->object) return stack_.push_back({Pop(), name});
    stack_.back().name += "." + name;
  }

  // Without a list of names, "import a.b" gives a.
  void Import(const std::string& module) {
    const Object::Items operands = Pop(2);
    if (operands[0].AsInt() > 0) Fail<UnsupportedError>("it imports a module of its own package");
    stack_.push_back({.name = PathOfModule(
                          operands[1].is_none() ? module.substr(0, module.find('.')) : module)});
  }

  void BuildSlice(Object::Items parts) {
    parts.resize(3);
    Push(Object::Slice(parts[0], parts[1], parts[2]));
  }

  static Object::Items Joined(const Object::Items& sequences) {
    Object::Items joined;
    for (const Object& sequence : sequences) {
      for (const Object& item : ItemsOf(sequence)) joined.push_back(item);
    }
    return joined;
  }

  void Unpack(size_t count) {
    const Object::Items items = ItemsOf(Pop());
    if (items.size() != count)
      Fail<FormatError>("it unpacks {} values into {}", items.size(), count);
    std::for_each(items.rbegin(), items.rend(), [&](const Object& item) { Push(item); });
  }

  Arguments PopWithKeywords(size_t count) {
    const Object::Items names = Pop().items();
    if (names.size() > count) Fail<FormatError>("a call has more keywords than arguments");
    const Object::Items values = Pop(names.size());
    Arguments arguments = {Pop(count - names.size())};
    for (size_t i = 0; i < names.size(); ++i)
      arguments.keywords.emplace_back(names[i].AsString(), values[i]);
    return arguments;
  }

  Arguments PopWithPairs(uint32_t counts) {
    const Object::Items pairs = Pop(size_t{2} * (counts >> 8));
    Arguments arguments = {Pop(counts & 255)};
    for (size_t i = 0; i < pairs.size(); i += 2) {
      arguments.keywords.emplace_back(pairs[i].AsString(), pairs[i + 1]);
    }
    return arguments;
  }

  void ClassicDivide(const Object::Items& operands) {
    const bool whole = std::ranges::all_of(operands, [](const Object& x) {
      return x.is_tensor() ? IsInteger(x.ToValue().dtype()) : x.kind() == Object::kInt;
    });
    Push(Combine(kBinary, whole ? Instruction::kFloorDivide : Instruction::kDivide, operands));
  }

  void Call(const Arguments& arguments) {
    const Item callee = PopItem();
    if (!callee.object) return Push(CallAt(callee.name, arguments, version_));
    if (callee.name.empty())
      Fail<UnsupportedError>("it calls a function whose code is not in the file");
    Push(CallMethod(*callee.object, callee.name, arguments, version_));
  }

  std::vector<Item>::iterator AtDepth(size_t depth) {
    if (depth > stack_.size()) Fail<FormatError>("its code uses a value that it has not made");
    return stack_.end() - static_cast<ptrdiff_t>(depth);
  }
  void Push(const Object& object) {
    NestLimit().Check(object);
    stack_.push_back({object});
  }
  Item PopItem() {
    Item item = std::move(*AtDepth(1));
    stack_.pop_back();
    return item;
  }
  Object Pop() {
    const Item item = PopItem();
    if (!item.object) return ValueAt(item.name);
    return item.name.empty() ? *item.object : AttributeOf(*item.object, item.name, version_);
  }
  Object::Items Pop(size_t count) {
    Object::Items objects(stack_.end() - AtDepth(count));
    std::generate(objects.rbegin(), objects.rend(), [&] { return Pop(); });
    return objects;
  }

  const cpython::Code& code_;
  const Json& globals_;
  const Version& version_;
  std::vector<Item> variables_;
  std::vector<Item> stack_;
};

}  // namespace

Object Trace(const cpython::Code& code, std::span<const Instruction> instructions,
             const std::vector<std::optional<Object>>& variables, const Json& globals,
             const Version& version) {
  return Machine(code, variables, globals, version).Run(instructions);
}

}  // namespace vivace::keras::lambda
