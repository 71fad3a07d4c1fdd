#pragma once

// What is fuzzed. libFuzzer drives these from fuzzer.cc, and damage_test.cc for a seeded while.
// Paths are relative to tests/.

#include <string>
#include <string_view>
#include <vector>

#include "base/function_ref.h"
#include "fuzz/mutators.h"

namespace vivace::fuzz {

struct Target {
  std::string_view name;
  std::vector<std::string> (*seeds)();  // Sound inputs, from the fixtures.
  Mutator mutate;
  void (*run)(std::string_view bytes);  // Reads them, and runs whatever model they hold.
};

const std::vector<Target>& Targets();
Target CallTarget();
Target ExampleTarget();
Target DecoderTarget();
// Among them only if the server is built.
Target RequestTarget();
Target ListingTarget();

// Takes the first byte off, as a choice among `count` cases.
size_t TakeChoice(std::string_view& bytes, size_t count);

// Lowers the process's limits so that no input takes much time or memory.
void LowerLimits();

// Runs `body` under a deadline, and tells whether it succeeded. It may fail with any of the errors
// that are promised for bad input. Any other exception is a fault in vivace, and passes through.
bool Attempt(FunctionRef<void()> body);

}  // namespace vivace::fuzz
