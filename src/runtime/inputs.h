#pragma once

#include <span>
#include <string>

#include "graph/module.h"

namespace vivace {

// Checks on the tensors of a call. Each throws an InputError that names the input and the value.

// That there are as many as the signature takes.
void CheckCount(const Signature& signature, size_t count);

// That the shapes are those declared, and agree where the graph ties them together.
void CheckShapes(const Function& function, std::span<const TensorView> inputs);

// That the row splits of each ragged input start at 0, never fall, and end at the last value.
void CheckRowSplits(const Signature& signature, std::span<const TensorView> inputs);

// Rethrows the InputError of a call, with `model` before its message. If casts changed an id on its
// way to an embedding, the error quotes it from `inputs`, which are as the caller gave them.
[[noreturn]] void RethrowQuotingIds(const Module& module, int signature,
                                    std::span<const TensorView> inputs, std::string_view model);

// Converts numbers for an input, as Keras does, but refuses what would change their meaning: a
// number out of an integer type's range, or a fraction for a quantized input.
void ConvertInput(const TensorSpec& spec, const TensorView& from, const TensorView& to);

// The input that the tensor at this place in a call belongs to.
const TensorSpec& SpecOfTensor(const Signature& signature, size_t tensor);

// Such as "(batch, 50)" or "(batch, any, 3)".
std::string DescribeShape(const std::optional<Shape>& declared);

}  // namespace vivace
