#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "formats/python/object.h"

namespace vivace::cpython {

// What a function's code object says about it. Nothing records which Python wrote one, but the
// order of its fields tells the era.
struct Code {
  enum Layout : uint8_t { kPython2, kFrom30, kFrom38, kFrom311 };

  Layout layout = kFrom30;
  std::string name;
  std::string bytecode;
  std::vector<const Object*> constants;
  std::vector<std::string> names;  // Of globals, attributes and modules.

  // The parameters (positional, keyword-only, *args, **kwargs), other locals, then the closure's.
  std::vector<std::string> variables;
  size_t positional_count = 0;
  size_t keyword_only_count = 0;
  bool has_star_args = false;
  bool has_star_keywords = false;
  size_t closure_count = 0;
  size_t first_cell = 0;  // Where in `variables` the numbering of LOAD_DEREF starts.

  std::shared_ptr<const Heap> heap;  // Holds the constants.
};

// Reads what marshal.dumps(function.__code__) gives. Throws UnsupportedError unless it is whole,
// and in the layout of Python 2.7 or later.
Code UnmarshalCode(std::string_view bytes);

}  // namespace vivace::cpython
