#pragma once

#include <cstdint>

#include "vivace/export.h"

namespace vivace {

// Bounds on what a file or a call may ask for. Going past one throws LimitError. They hold for the
// whole process. Each starts from the environment variable of its name, as VIVACE_MAX_MEMORY=2G, or
// else from a default far above what real models need.
struct Limits {
  // Bytes of weights, tensors and scratch memory held at once, by all models together. The default
  // is nine tenths of the machine's memory, or of the cgroup's limit if that is lower.
  int64_t max_memory;
  // Bytes that one compressed member of an archive, dataset or picture unpacks to. 8 GiB.
  int64_t max_unpacked;
  // Turns of one loop in a graph, in one go. Ten million.
  int64_t max_iterations;
  // Levels of whatever a file nests: JSON values, layers, calls of functions. 200.
  int64_t max_nesting;
  // Layers or ops in a model, once every call of a function is written out; and the nodes of a
  // graph that they become. A million.
  int64_t max_nodes;
};

// Throws InputError if one of the environment variables is not a positive number.
VIVACE_API Limits GetLimits();
// Takes effect at once, on every thread. Throws InputError unless all are positive.
VIVACE_API void SetLimits(const Limits& limits);

}  // namespace vivace
