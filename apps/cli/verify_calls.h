#pragma once

#include "base/function_ref.h"
#include "commands.h"
#include "input/feed.h"

namespace vivace::cli {

// Calls `use` with each call, until it returns false: all the files' rows, or else
// one batch of random ones. Returns the number of rows.
int64_t ForEachCall(const Subject& subject, const VerifyOptions& options,
                    FunctionRef<bool(const Batch&)> use);

}  // namespace vivace::cli
