#pragma once

// What the source file of a family of layers needs, and helpers that several families share.

#include "base/fail.h"
#include "graph/builder.h"
#include "import/keras/activation.h"
#include "import/keras/layer_table.h"
#include "ops/array/layout.h"
#include "ops/array/shape.h"
#include "ops/array/slice.h"
#include "ops/math/binary.h"
#include "ops/math/reduce.h"
#include "ops/math/unary.h"

namespace vivace::keras {

using enum LayerKind::Trait;

// The one dense tensor that a layer is called on.
Value InputOf(const Arguments& arguments);

// Gives its input back: what most layers that only matter in training do.
Object PassThrough(Layer& layer, const Arguments& arguments);

void BuildKernelAndBias(Layer& layer);
// Adds the layer's bias, of `channels`, along the last axis if it has one, then its activation.
Value BiasAndActivate(Layer& layer, Value y, Dim channels);

void RequireRank(Value x, int rank);

// For layers with the option data_format: `x` with its channels moved last, and moved back.
bool IsChannelsFirst(const Layer& layer);
Value ChannelsLast(const Layer& layer, Value x);
Value RestoreChannels(const Layer& layer, Value x);

// The sizes of the axes from `first` up to, and not including, `last`.
std::vector<Size> SizesOf(Value x, int first, int last);

// `x` with its first `count` axes made one, and `y` with those of `original` in place of its first.
Value JoinAxes(Value x, int count);
Value PartAxes(Value y, Value original, int count);

// x / max(norm, sqrt(epsilon)), over `axes`.
Value L2Normalize(Value x, const Shape& axes, double epsilon);
// Keras's batch_dot: for each row of the batch, sums over one axis of each operand.
Value BatchDot(Value a, Value b, int axis_a, int axis_b);

}  // namespace vivace::keras
