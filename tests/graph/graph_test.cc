#include "graph/printer.h"
#include "graph/verifier.h"
#include "ops/array/gather.h"
#include "ops/array/layout.h"
#include "ops/array/shape.h"
#include "ops/array/slice.h"
#include "ops/math/binary.h"
#include "ops/math/matmul.h"
#include "ops/math/unary.h"
#include "support/errors.h"
#include "support/graphs.h"

namespace vivace {
namespace {

class GraphTest : public testing::Test {
 protected:
  Graph graph;
  Builder builder{graph};
  Value x = Input(DType::kFloat32, Dims{Dim(), 4, 5});
};

TEST_F(GraphTest, TheBatchKeepsItsSymbolThroughReshapes) {
  EXPECT_EQ(Reshape(x, {-1, 20}).dims(), (Dims{x.dim(0), 20}));
  EXPECT_EQ(Reshape(x, {SizeOf(x, 0), -1}).dims(), (Dims{x.dim(0), 20}));
  EXPECT_EQ(Fill(Cast(Slice(ShapeOf(x), 0, 0, 2), DType::kInt32), 1, x.dtype()).dims(),
            (Dims{x.dim(0), 4}));
  EXPECT_NE(Reshape(x, {-1, 5}).dim(0), x.dim(0));
}

TEST_F(GraphTest, BroadcastingTwoOpenSizesGivesAThird) {
  const Value y = Input(DType::kFloat32, Dims{Dim(), 1, 1});
  EXPECT_EQ((x + x).dim(0), x.dim(0));
  EXPECT_NE((x + y).dim(0), x.dim(0));
  EXPECT_NE((x + y).dim(0), y.dim(0));
}

TEST_F(GraphTest, KnownSizesBecomeLiterals) {
  const Value size = At(ShapeOf(x), 0, -1) * Int(3);
  ASSERT_NE(size.literal(), nullptr);
  EXPECT_EQ(*size.literal()->data<int64_t>(), 15);
}

TEST_F(GraphTest, WhatDerivesFromAWeightIsConstantButNoLiteral) {
  const Value doubled = Weight(0, Random({3})) * 2;
  EXPECT_TRUE(doubled.is_constant());
  EXPECT_EQ(doubled.literal(), nullptr);
}

TEST_F(GraphTest, AFailingComputationOnLiteralsWaitsForTheCall) {
  EXPECT_FALSE(Gather(Ints({1, 2}), Int(5)).is_constant());
}

TEST_F(GraphTest, AnUnknownRankSpreadsUntilAnOpSettlesIt) {
  const Value y = Relu(Input(DType::kFloat32, std::nullopt));
  EXPECT_FALSE(y.ranked());
  EXPECT_EQ(Reshape(y, {-1, 3}).dim(1), 3);
  EXPECT_FAILS(UnsupportedError, "how many axes", y.rank());
}

TEST_F(GraphTest, OperandsThatCanNeverFitAreRefused) {
  EXPECT_FAILS(InputError, "(?, 4, 5) and (3,) do not fit", x + Literal(Random({3})));
  EXPECT_FAILS(InputError, "float32 and int64", x + Int(1));
  EXPECT_FAILS(InputError, "cannot be multiplied", MatMul(x, x));
}

TEST_F(GraphTest, PrintsANodeToALine) {
  const Origin origin("dense");
  builder.SetOutputs({Relu(MatMul(x, Weight(7, Random({5, 2}))))});
  EXPECT_EQ(ToString(graph), R"(graph(%0: float32[s0, 4, 5]) {
  %1: float32[5, 2] = Weight<part=7>()  # dense
  %2: float32[s0, 4, 2] = MatMul(%0, %1)  # dense
  %3: float32[s0, 4, 2] = Activate<relu>(%2)  # dense
  return %3
}
)");
}

TEST_F(GraphTest, TheVerifierFindsNodesOutOfOrderAndWrongShapes) {
  const Value y = Tanh(Relu(x));
  builder.SetOutputs({y});
  Verify(graph);
  std::swap(graph.nodes[0], graph.nodes[1]);
  EXPECT_FAILS(Error, "not defined before", Verify(graph));
  std::swap(graph.nodes[0], graph.nodes[1]);
  y.info().dims = Dims{7};
  EXPECT_FAILS(Error, "contradicts", Verify(graph));
}

}  // namespace
}  // namespace vivace
