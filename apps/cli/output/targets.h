#pragma once

#include <string>
#include <vector>

#include "options.h"

namespace vivace::cli {

// Every path that a command may read for these options, and one more.
std::vector<std::string> FilesRead(const ModelOptions& model, const InputOptions& input,
                                   const std::string& other = {});

// Before any work is done: throws if an output cannot be written, or if it would replace a file
// that is read, a model, or another output. Empty paths are passed over.
void CheckOutputs(const std::vector<std::string>& outputs, const std::vector<std::string>& read);

}  // namespace vivace::cli
