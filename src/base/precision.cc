#include "base/precision.h"

#include <algorithm>
#include <array>

#include "base/fail.h"

namespace vivace {
namespace {

constexpr std::array<std::string_view, 5> kNames = {"float32", "float16", "bfloat16", "int8",
                                                    "int4"};

}  // namespace

std::string_view NameOf(Precision precision) { return kNames[static_cast<size_t>(precision)]; }

Precision PrecisionNamed(std::string_view name) {
  const auto* found = name.empty() ? kNames.begin() : std::ranges::find(kNames, name);
  if (found == kNames.end()) {
    Fail<InputError>("the precision is {}, but must be float32, float16, bfloat16, int8 or int4",
                     Quote(name));
  }
  return static_cast<Precision>(found - kNames.begin());
}

}  // namespace vivace
