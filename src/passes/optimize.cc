#include "passes/optimize.h"

#include "graph/verifier.h"
#include "passes/rules.h"

namespace vivace {
namespace {

// These come first, while the graph still has the form that importers give quantized ops.
constexpr Rewriter::Rule kQuantize[] = {
    MakeQuantizedLinear,  MakeTable,     MakeQuantizedBinary, MakeQuantizedAverage,
    MakeQuantizedMaximum, DropByteBound, MakeQuantizedResize, QuantizeBeforeConcat,
};

constexpr Rewriter::Rule kSimplify[] = {
    DropIdentity,      MergeViews,          MergeCasts,      MergeTransposes,
    DropBroadcast,     RecognizeActivation, RecognizeRepeat, RecognizeRecurrent,
    MergeReversals,    TakeLastState,       TrimRecurrent,   RecognizePrelu,
    RecognizeHardSilu, SinkTranspose,       FoldPadding,     FuseAttention,
};

// These come last, because a fused node hides its parts from the rules above.
constexpr Rewriter::Rule kFuse[] = {
    MakeDense,           FoldChannelArithmetic, FuseResidual,   FuseLinearActivation,
    FuseLayerNormAffine, FuseBinaryActivation,  FuseScaleShift, AbsorbReversal,
    JoinDirections,      FuseEmbedding,
};

// These wait until each product and convolution has taken in all that it can.
constexpr Rewriter::Rule kJoin[] = {MakeDynamicDense, FuseSeparable};

}  // namespace

void Optimize(Graph& graph) {
  MergeDuplicates(graph);
  Rewriter::Apply(graph, kQuantize);
  Rewriter::Apply(graph, kSimplify);
  MergeDuplicates(graph);
  KeepTestedGatesExact(graph);
  Rewriter::Apply(graph, kFuse);
  Rewriter::Apply(graph, kJoin);
  Verify(graph);
}

}  // namespace vivace
