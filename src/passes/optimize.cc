#include "passes/optimize.h"

#include "graph/verifier.h"
#include "passes/carried.h"
#include "passes/rules.h"
#include "passes/state_in_place.h"

namespace vivace {
namespace {

// These come first, while the graph still has the form that importers give quantized ops.
constexpr Rewriter::Rule kQuantize[] = {
    MakeQuantizedLinear,  MakeTable,     MakeQuantizedBinary, MakeQuantizedAverage,
    MakeQuantizedMaximum, DropByteBound, MakeQuantizedResize, QuantizeBeforeConcat,
};

constexpr Rewriter::Rule kSimplify[] = {
    DropIdentity,        CancelViews,    MergeCasts,        MergeTransposes, DropBroadcast,
    BoundToClamp,        PowerToProduct, KeepReducedAxes,   SumToMean,       DropSoftmaxShift,
    RecognizeActivation, RecognizePrelu, RecognizeNorm,     RecognizeRepeat, RecognizeRecurrent,
    MergeReversals,      TakeLastState,  TrimRecurrent,     SinkTranspose,   FoldPadding,
    CancelConcat,        CancelUnstack,  GatherWhereItLies, DropIdleDropout,
};

// Moving views would hide loops and group normalization from the rules above, and uncovers more for
// some of them.
constexpr Rewriter::Rule kUnfold[] = {
    ForwardShape,        DropIdentity,  CancelViews,      PinBroadcast,  MergeViews,
    MergeTransposes,     DropBroadcast, DropSoftmaxShift, SwapFactors,   AbsorbTranspose,
    RecognizeActivation, RecognizeNorm, SinkView,         FuseAttention, FuseAttentionTranspose,
    AttendToCache,
};

// These come last, because a fused node hides its parts from the rules above.
constexpr Rewriter::Rule kFuse[] = {
    MakeDense,      HoistViewOfDense,   FoldChannelArithmetic, FuseResidual,   FuseLinearActivation,
    FuseNormAffine, FuseNormActivation, FuseBinaryActivation,  FuseScaleShift, AbsorbReversal,
    JoinDirections, FuseEmbedding,      SplitReduction,
};

// These wait until each product and convolution has taken in all that it can.
constexpr Rewriter::Rule kJoin[] = {ComputeOnePosition, MakeDynamicDense, FuseSeparable};

constexpr Rewriter::Rule kChain[] = {FuseChain};

}  // namespace

void Optimize(Graph& graph) {
  MergeDuplicates(graph);
  Prune(graph);
  Rewriter::Apply(graph, kQuantize);
  Rewriter::Apply(graph, kSimplify);
  CarryPartsOfStacks(graph);  // Any sooner, it would hide the states of a recurrent loop.
  Rewriter::Apply(graph, kUnfold);
  MergeDuplicates(graph);
  Prune(graph);
  KeepTestedGatesExact(graph);
  Rewriter::Apply(graph, kFuse);
  Rewriter::Apply(graph, kJoin);
  Rewriter::Apply(graph, kChain);
  UpdateStateInPlace(graph);
  Verify(graph);
}

}  // namespace vivace
