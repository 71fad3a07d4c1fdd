#pragma once

// Each makes one random change. Most know enough of a format to keep its framing whole, so that the
// change reaches the code behind the parser.

#include <random>
#include <string>

#include "base/function_ref.h"

namespace vivace::fuzz {

struct Mutation {
  std::minstd_rand random;
  // Changes bytes of no known structure. libFuzzer has its own, which learns from comparisons.
  FunctionRef<void(std::string& bytes)> edit_bytes;

  size_t Below(size_t count) { return random() % count; }
  bool OneIn(size_t count) { return Below(count) == 0; }
};

using Mutator = void (*)(std::string& bytes, Mutation& mutation);

void MutateBinary(std::string& bytes, Mutation& mutation);  // Of little-endian fields.
void MutateJson(std::string& text, Mutation& mutation);
void MutateProto(std::string& message, Mutation& mutation);
void MutateSerialized(std::string& model, Mutation& mutation);  // One of its parts.
void MutateCall(std::string& call,
                Mutation& mutation);  // Serialized too, but all parts are inputs.

// Mutates what follows the first byte, which chooses among a target's cases.
template <Mutator kMutate>
void AfterFirstByte(std::string& bytes, Mutation& mutation) {
  if (bytes.empty()) return mutation.edit_bytes(bytes);
  std::string rest = bytes.substr(1);
  kMutate(rest, mutation);
  bytes.replace(1, std::string::npos, rest);
}

}  // namespace vivace::fuzz
