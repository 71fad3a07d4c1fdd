// libFuzzer's entry points. scripts/fuzz runs this.
//
//   fuzzer                          lists the targets
//   fuzzer TARGET --seeds FOLDER    writes a target's seeds
//   fuzzer TARGET [libFuzzer's options] FOLDERS or FILES

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iostream>

#include "formats/checksum.h"
#include "fuzz/targets.h"

extern "C" size_t LLVMFuzzerMutate(char* data, size_t size, size_t max_size);

// In place of the library's.
bool vivace::ChecksumsMatch(uint32_t /*computed*/, uint32_t /*stored*/) { return true; }

namespace {

const vivace::fuzz::Target* target = nullptr;

void WriteSeeds(const std::string& folder) {
  int count = 0;
  for (const std::string& seed : target->seeds()) {
    std::ofstream(folder + "/seed-" + std::to_string(count++), std::ios::binary) << seed;
  }
}

void EditBytes(std::string& bytes) {
  const size_t size = bytes.size();
  bytes.resize(size + 64);
  bytes.resize(LLVMFuzzerMutate(bytes.data(), size, bytes.size()));
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* count, char*** words) {
  for (const vivace::fuzz::Target& known : vivace::fuzz::Targets()) {
    if (*count == 1) std::cout << known.name << '\n';
    if (*count > 1 && known.name == (*words)[1]) target = &known;
  }
  if (target == nullptr) std::exit(*count == 1 ? EXIT_SUCCESS : EXIT_FAILURE);
  if (*count == 4 && std::string_view((*words)[2]) == "--seeds") {
    WriteSeeds((*words)[3]);
    std::exit(EXIT_SUCCESS);
  }
  (*words)[1] = (*words)[0];
  ++*words;
  --*count;
  vivace::fuzz::LowerLimits();
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t max_size, unsigned seed) {
  const auto edit_bytes = [](std::string& bytes) { EditBytes(bytes); };
  vivace::fuzz::Mutation mutation = {std::minstd_rand(seed), edit_bytes};
  std::string bytes(data, size);
  target->mutate(bytes, mutation);
  return bytes.copy(data, max_size);
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  vivace::fuzz::Attempt([&] { target->run({data, size}); });
  return 0;
}
