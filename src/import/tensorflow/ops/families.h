#pragma once

// What the file of a family of ops needs, and the table that each gives.

#include <span>

#include "import/tensorflow/op_table.h"
#include "ops/array/gather.h"
#include "ops/array/layout.h"
#include "ops/array/sequence.h"
#include "ops/array/shape.h"
#include "ops/array/slice.h"
#include "ops/common.h"
#include "ops/math/binary.h"
#include "ops/math/reduce.h"
#include "ops/math/unary.h"
#include "text/hash.h"

namespace vivace::tensorflow {

using OpTable = std::span<const OpDef>;

OpTable ArrayOps();
OpTable ColorOps();
OpTable ControlOps();
OpTable ElementwiseOps();
OpTable ExampleOps();
OpTable ForestOps();
OpTable GradientOps();
OpTable ImageOps();
OpTable IndexingOps();
OpTable ListOps();
OpTable MatrixOps();
OpTable NetworkOps();
OpTable RaggedOps();
OpTable RandomOps();
OpTable RecurrentOps();
OpTable ReductionOps();
OpTable ShapeOps();
OpTable SignalOps();
OpTable SparseOps();
OpTable StringOps();
OpTable TableOps();
OpTable TextOps();
OpTable VariableOps();

// The converters of ops that are a builder function of their inputs.
template <Value (*kBuild)(Value)>
Results OfOne(const Call& op) {
  return kBuild(op[0]);
}
template <Value (*kBuild)(Value, Value)>
Results OfTwo(const Call& op) {
  return kBuild(op[0], op[1]);
}

// A scalar of the dtype of `x`.
inline Value Like(Value x, double number) { return Scalar(number, x.dtype()); }
inline Value ZeroOf(DType dtype) { return Literal(Tensor::Zeros(dtype, {})); }
inline bool IsLiteral(Value x, double number) {
  return x.literal() != nullptr && ToDoubles(*x.literal()) == std::vector{number};
}
inline Value Flat(Value x) { return Reshape(x, {-1}); }
inline Value Column(Value matrix, int64_t column) { return At(matrix, 1, column); }

// Positions or sizes in the integer type that an attribute asks for.
inline Value AsAsked(const Call& op, std::string_view attribute, Value x,
                     DType otherwise = DType::kInt32) {
  return Cast(x, op.Type(attribute, otherwise));
}

SipKey KeyOf(const std::vector<int64_t>& numbers);

// The variable or table that a node declares.
Resource& ResourceOf(const Call& op);
// The contents of a table that no call changes.
const std::shared_ptr<const LookupTable>& FixedTable(Resource& resource);

// `target` with rows, picked by a tensor of their positions, replaced or combined.
Value ScatterRows(Value target, Value indices, Value rows, std::optional<ReduceFn> fn = {});

}  // namespace vivace::tensorflow
