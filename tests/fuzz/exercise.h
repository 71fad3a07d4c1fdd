#pragma once

#include <string_view>

#include "graph/module.h"
#include "vivace/model.h"

namespace vivace::fuzz {

// The inputs that `given` has, and made-up ones for the rest, in which every open axis has this
// size.
std::vector<Tensor> InputsFor(const Signature& signature, const Source& given, int64_t size);

// Calls each signature on a few sets of inputs, and reads every byte of the results. Returns
// whether any call succeeded.
bool Exercise(const Model& model, const Source& given = {});

// Loads a file or a serialized model, and exercises it. The bytes also decide whether it runs on
// the kernels or on the reference loops.
void LoadAndExercise(std::string_view bytes, const Source& given = {});

}  // namespace vivace::fuzz
