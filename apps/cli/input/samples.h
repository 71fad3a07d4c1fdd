#pragma once

#include <vector>

#include "options.h"
#include "subject.h"

namespace vivace::cli {

// The tensors of one call, to time or to check a model with. They are the first rows of the files
// given, repeated if need be, or with no files seeded random values that the model accepts. There
// are `rows` of them, unless the model fixes that.
std::vector<Tensor> SampleInputs(const Subject& subject, const InputOptions& options, int64_t rows);

struct Workload {
  int64_t rows;
  std::vector<Tensor> inputs;
};

// Sample inputs of just `rows` rows, or for 0 of as few as the model takes. Throws UsageError if
// the model cannot take that many.
Workload SampleWorkload(const Subject& subject, const InputOptions& options, int64_t rows);

// For another runtime, which may not convert inputs. vivace has run on them, so they are known to
// fit.
std::vector<Tensor> WithDeclaredTypes(const Signature& signature, std::vector<Tensor> inputs);

}  // namespace vivace::cli
