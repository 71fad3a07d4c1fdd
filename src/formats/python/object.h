#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <vector>

namespace vivace::cpython {

// A Python object as a pickle or a marshalled function describes it: inert data, with no behaviour.
// Objects may share items and form cycles, so whoever walks them bounds the depth.
struct Object {
  enum Kind : uint8_t {
    kNone,
    kEllipsis,
    kBool,
    kInt,
    kFloat,
    kText,  // UTF-8.
    kBytes,
    kTuple,
    kList,
    kDict,      // The items are keys and values in turn.
    kSlice,     // The items are the start, the stop and the step.
    kGlobal,    // A class or function, whose text is "module.name".
    kInstance,  // Made by calling `maker`. It may have items too, as a list or dict does.
    kOpaque,    // Something that nothing here needs to look into, which `text` describes.
  };

  Kind kind = kNone;
  int64_t integer = 0;  // Of a bool too.
  double real = 0;
  std::string text;
  std::vector<const Object*> items;

  const Object* maker = nullptr;
  const Object* arguments = nullptr;
  const Object* state = nullptr;  // Usually a dict of the instance's attributes.
};

// Owns objects that point to each other. They stay put when it grows or is moved.
using Heap = std::deque<Object>;

}  // namespace vivace::cpython
