#include "import/tensorflow/ops/families.h"
#include "ops/math/linear_algebra.h"
#include "ops/math/matmul.h"

namespace vivace::tensorflow {
namespace {

Results Product(const Call& op) {
  return MatMul(op.Ranked(0, 2), op.Ranked(1, 2), {op.Flag("transpose_a"), op.Flag("transpose_b")});
}

// Both operands are dense: that one is sparse is only a hint.
Results HintedProduct(const Call& op) {
  return MatMul(Cast(op.Ranked(0, 2), DType::kFloat32), Cast(op.Ranked(1, 2), DType::kFloat32),
                {op.Flag("transpose_a"), op.Flag("transpose_b")});
}

Results BatchProduct(const Call& op) {
  const DType dtype = op.Type("Tout", op[0].dtype());
  return MatMul(Cast(op[0], dtype), Cast(op[1], dtype), {op.Flag("adj_x"), op.Flag("adj_y")});
}

// For each element of a matrix, the diagonal that it is on: its column less its row.
Value Diagonals(Value rows, Value columns) { return Iota(columns) - ExpandDims(Iota(rows), 1); }

Results BandPart(const Call& op) {
  const Value diagonals = Diagonals(SizeOf(op[0], -2), SizeOf(op[0], -1));
  const auto within = [](Value distance, Value limit) {
    return Or(Less(limit, Int(0)), LessEqual(distance, limit));
  };
  const Value in_band = And(within(Neg(diagonals), op.Int64(1)), within(diagonals, op.Int64(2)));
  return Select(in_band, op[0], ZeroOf(op[0].dtype()));
}

// The one diagonal that an optional input names.
int64_t Offset(const Call& op, int input) {
  if (op.count() <= input) return 0;
  const std::vector<int64_t> range = op.KnownInts(input);
  if (range.empty() || range.front() != range.back() ||
      range[0] != static_cast<int32_t>(range[0])) {
    Fail<UnsupportedError>("it works on several diagonals");
  }
  return range[0];
}

Value WithDiagonal(Value diagonal, int64_t offset, Value rows, Value columns, Value elsewhere) {
  const Value places = Minimum(ExpandDims(Iota(rows), 1), Iota(columns));
  const Value on = Equal(Diagonals(rows, columns), Int(offset));
  return Select(on, Gather(diagonal, Select(on, places, Int(0)), {.axis = -1}), elsewhere);
}

Results FromDiagonal(const Call& op) {
  const int64_t offset = Offset(op, 1);
  const Value length = SizeOf(op[0], -1);
  Value rows = length + Int(std::abs(offset));
  Value columns = rows;
  if (op.count() > 1 && !(IsLiteral(op[2], -1) && IsLiteral(op[3], -1))) {
    rows = Maximum(op.Int64(2), length + Int(std::max<int64_t>(-offset, 0)));
    columns = Maximum(op.Int64(3), length + Int(std::max<int64_t>(offset, 0)));
  }
  return WithDiagonal(op[0], offset, rows, columns, op.count() > 1 ? op[4] : ZeroOf(op[0].dtype()));
}

Results SetDiagonal(const Call& op) {
  return WithDiagonal(op[1], Offset(op, 2), SizeOf(op[0], -2), SizeOf(op[0], -1), op[0]);
}

Value DiagonalOf(Value x, int64_t offset) {
  const Value row = Int(std::max<int64_t>(-offset, 0));
  const Value column = Int(std::max<int64_t>(offset, 0));
  const Value width = SizeOf(x, -1);
  const Value steps = Iota(Minimum(SizeOf(x, -2) - row, width - column));
  const Value flat = Reshape(x, {Slice(ShapeOf(x), 0, 0, -2), SizeOf(x, -2) * width});
  return Gather(flat, (row + steps) * width + column + steps, {.axis = -1});
}

Results Diag(const Call& op) {
  const Value flat = Flat(op[0]);
  const Value square =
      WithDiagonal(flat, 0, SizeOf(flat, 0), SizeOf(flat, 0), ZeroOf(flat.dtype()));
  return Reshape(square, {ShapeOf(op[0]), ShapeOf(op[0])});
}

Results DiagPart(const Call& op) {
  const Value half = Slice(ShapeOf(op[0]), 0, op[0].rank() / 2);
  const Value size = Reduce(ReduceFn::kProduct, half, {0});
  return Reshape(DiagonalOf(Reshape(op[0], {size, size}), 0), half);
}

Results CrossProduct(const Call& op) {
  const auto turned = [](Value x, int64_t by) {
    return Gather(x, Ints({by, (by + 1) % 3, (by + 2) % 3}), {.axis = -1});
  };
  return turned(op[0], 1) * turned(op[1], 2) - turned(op[0], 2) * turned(op[1], 1);
}

Value AdjointIfAsked(const Call& op, Value x) {
  return op.Flag("adjoint") ? MoveAxis(x, -1, -2) : x;
}

Results Inverse(const Call& op) {
  const Value size = SizeOf(op[0], -1);
  const Value identity = Cast(Equal(Diagonals(size, size), Int(0)), op[0].dtype());
  return Solve(AdjointIfAsked(op, op[0]), BroadcastTo(identity, ShapeOf(op[0])));
}

// The other triangle is never read, and the leading axes broadcast.
Results SolveTriangular(const Call& op) {
  const Value diagonals = Diagonals(SizeOf(op[0], -2), SizeOf(op[0], -1));
  const Value inside = LessEqual(op.Flag("lower", true) ? diagonals : Neg(diagonals), Int(0));
  const Value matrix = AdjointIfAsked(op, Select(inside, op[0], Like(op[0], 0)));
  const auto column_of_zeros = [](Value x) { return ZerosLike(Slice(x, -1, 0, 1)); };
  return Solve(matrix + column_of_zeros(op[1]), op[1] + column_of_zeros(matrix));
}

Results Determinant(const Call& op) {
  const LogDeterminant parts = LogDeterminantOf(Cast(op[0], DType::kFloat64));
  return Cast(parts.sign * Exp(parts.log), op[0].dtype());
}

Results DeterminantInParts(const Call& op) {
  const LogDeterminant parts = LogDeterminantOf(op[0]);
  return {parts.sign, parts.log};
}

constexpr OpDef kOps[] = {
    {"MatMul", Product},
    {"SparseMatMul", HintedProduct},
    {"BatchMatMul BatchMatMulV2 BatchMatMulV3", BatchProduct},
    {"Einsum", [](const Call& op) -> Results { return Einsum(op.Text("equation"), op.Inputs()); }},
    {"MatrixBandPart", BandPart},
    {"MatrixDiag MatrixDiagV2 MatrixDiagV3", FromDiagonal},
    {"MatrixSetDiag MatrixSetDiagV2 MatrixSetDiagV3", SetDiagonal},
    {"MatrixDiagPart MatrixDiagPartV2 MatrixDiagPartV3",
     [](const Call& op) -> Results { return DiagonalOf(op[0], Offset(op, 1)); }},
    {"Diag", Diag},
    {"DiagPart", DiagPart},
    {"Cross", CrossProduct},
    {"MatrixInverse", Inverse},
    {"MatrixSolve",
     [](const Call& op) -> Results { return Solve(AdjointIfAsked(op, op[0]), op[1]); }},
    {"MatrixTriangularSolve", SolveTriangular},
    {"MatrixDeterminant", Determinant},
    {"LogMatrixDeterminant", DeterminantInParts, "sign log_abs_determinant"},
    {"Cholesky", OfOne<Cholesky>},
};

}  // namespace

OpTable MatrixOps() { return kOps; }

}  // namespace vivace::tensorflow
