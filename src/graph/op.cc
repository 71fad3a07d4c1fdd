#include "graph/op.h"

namespace vivace {

Dims Inference::Ranked(int input, int rank, std::string_view role) const {
  const Dims found = dims(input);
  if (found.size() != rank) {
    Fail<InputError>("{} has shape {}, but must have {} axes", role, found, rank);
  }
  return found;
}

Dims Inference::Expect(int input, const Dims& expected, std::string_view role) const {
  if (!has_input(input) || !ranked(input)) return expected;
  const Dims found = dims(input);
  const std::optional<Dims> unified = Unify(expected, found);
  if (!unified) Fail<InputError>("{} has shape {}, but must have shape {}", role, found, expected);
  return *unified;
}

}  // namespace vivace
