#pragma once

#include "graph/graph.h"

namespace vivace {

// Random numbers. A distribution is a pure function of a stream, and gives the numbers that
// TensorFlow's CPU kernels give for it. Only FreshStream differs from one run to the next.

// A place in a Philox stream: uint64 vectors of one and two elements.
struct RandomStream {
  Value key;
  Value counter;
};

// A new stream each time that it runs. It is never folded, merged or moved.
RandomStream FreshStream();
// The stream of TensorFlow's stateless ops for a seed of two integers.
RandomStream StreamOfSeed(Value seed);
// Whether anything in the graph draws from a fresh stream.
bool IsRandom(const Graph& graph);

// `shape` is an integer vector, and `dtype` a float.
Value Uniform(const RandomStream& stream, Value shape, DType dtype);  // In [0, 1).
Value Normal(const RandomStream& stream, Value shape, DType dtype);
Value TruncatedNormal(const RandomStream& stream, Value shape, DType dtype);  // In (-2, 2).
// For integers of 32 or 64 bits: any of the type's, or from scalar `low` to below `high`.
Value RandomBits(const RandomStream& stream, Value shape, DType dtype);
Value UniformIntegers(const RandomStream& stream, Value shape, Value low, Value high);

// Whether `x` is a result of Uniform.
bool IsUniform(Value x);

// `shape` must end with that of the parameters. A parameter out of its range gives NaN.
Value Gamma(const RandomStream& stream, Value shape, Value alpha);
Value Poisson(const RandomStream& stream, Value shape, Value rate, DType dtype);
Value Binomial(const RandomStream& stream, Value shape, Value count, Value chance, DType dtype);

// For each row of a matrix of logits, `count` classes: int64.
Value Categorical(const RandomStream& stream, Value logits, Value count);
// The rows of `x` in a random order.
Value Shuffle(const RandomStream& stream, Value x);

}  // namespace vivace
