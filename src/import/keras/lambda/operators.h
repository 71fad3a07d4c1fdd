#pragma once

#include <string_view>

#include "formats/python/bytecode.h"
#include "import/keras/object.h"
#include "import/keras/version.h"

// Python's operators. On plain values they give what Python gives, and on tensors they add ops.
// They throw UnsupportedError for operands that they do not take.
namespace vivace::keras::lambda {

Object Operate(cpython::Instruction::Operator op, const Object& a, const Object& b,
               const Version& version);
Object Compare(cpython::Instruction::Comparison how, const Object& a, const Object& b,
               const Version& version);
Object Negate(const Object& x, const Version& version);
Object GetItem(const Object& container, const Object& key, const Version& version);

// What iterating over a list, a tuple, or a tensor of known length gives.
Object::Items ItemsOf(const Object& sequence);

}  // namespace vivace::keras::lambda
