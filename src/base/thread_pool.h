#pragma once

#include <cstdint>

#include "base/function_ref.h"

namespace vivace {

// Calls `run(task, worker)` for each task below `tasks`, and returns when all are done. The calling
// thread takes part as worker 0, and `worker` is always below `threads`, so it can index scratch
// memory. Each thread starts on an equal run of neighbouring tasks, in order, and then helps the
// others from the ends of theirs. If a task throws, the first exception is thrown from here.
//
// One pool serves the whole process. It starts on first need, has at most UsableCpus() - 1 threads,
// and starts afresh in a forked child. While it is busy, other callers (and nested calls) run their
// tasks themselves rather than wait. Workers use the caller's floating-point mode. So that results
// do not depend on the thread count, what a task computes must not depend on it either.
void ParallelFor(int threads, int64_t tasks, FunctionRef<void(int64_t task, int worker)> run);

}  // namespace vivace
