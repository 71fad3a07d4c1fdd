#pragma once

#include "passes/rewrite.h"

namespace vivace {

// The rewrite rules. optimize.cc says in what order they apply.

// simplify.cc: work that need not be done.
bool DropIdentity(Node& node, Rewriter& rewriter);
bool CancelViews(Node& node, Rewriter& rewriter);
bool MergeCasts(Node& node, Rewriter& rewriter);
bool MergeTransposes(Node& node, Rewriter& rewriter);
bool DropBroadcast(Node& node, Rewriter& rewriter);

// idle_dropout.cc: a dropout that keeps everything draws nothing.
bool DropIdleDropout(Node& node, Rewriter& rewriter);

// canonical.cc: one spelling for what has several.
bool BoundToClamp(Node& node, Rewriter& rewriter);
bool PowerToProduct(Node& node, Rewriter& rewriter);
bool KeepReducedAxes(Node& node, Rewriter& rewriter);
bool SplitReduction(Node& node, Rewriter& rewriter);
bool SumToMean(Node& node, Rewriter& rewriter);
bool DropSoftmaxShift(Node& node, Rewriter& rewriter);
bool AbsorbTranspose(Node& node, Rewriter& rewriter);
bool SwapFactors(Node& node, Rewriter& rewriter);

// views.cc: exporters flatten a tensor for one op and restore it after. Views move down the graph
// until they meet and cancel, and shapes are read where they are first known.
bool ForwardShape(Node& node, Rewriter& rewriter);
bool MergeViews(Node& node, Rewriter& rewriter);
bool PinBroadcast(Node& node, Rewriter& rewriter);
bool SinkView(Node& node, Rewriter& rewriter);
bool HoistViewOfDense(Node& node, Rewriter& rewriter);

// quantized*.cc: Quantize(float op(Dequantize(operands))) becomes one op on bytes.
bool MakeQuantizedLinear(Node& node, Rewriter& rewriter);
bool MakeTable(Node& node, Rewriter& rewriter);
bool MakeQuantizedBinary(Node& node, Rewriter& rewriter);
bool MakeQuantizedAverage(Node& node, Rewriter& rewriter);
bool MakeQuantizedMaximum(Node& node, Rewriter& rewriter);
bool DropByteBound(Node& node, Rewriter& rewriter);
bool MakeQuantizedResize(Node& node, Rewriter& rewriter);
bool QuantizeBeforeConcat(Node& node, Rewriter& rewriter);
// A fused product of floats with dynamic-range weights keeps those as bytes.
bool MakeDynamicDense(Node& node, Rewriter& rewriter);

// fuse_linear.cc: what follows a product or a convolution becomes part of it.
bool MakeDense(Node& node, Rewriter& rewriter);
bool FoldChannelArithmetic(Node& node, Rewriter& rewriter);
bool FuseResidual(Node& node, Rewriter& rewriter);
bool FuseLinearActivation(Node& node, Rewriter& rewriter);

// fuse_elementwise.cc
bool FuseBinaryActivation(Node& node, Rewriter& rewriter);
bool FuseScaleShift(Node& node, Rewriter& rewriter);
bool FuseNormAffine(Node& node, Rewriter& rewriter);
bool FuseNormActivation(Node& node, Rewriter& rewriter);

// fuse_chain.cc: the elementwise ops that are left run in one pass.
bool FuseChain(Node& node, Rewriter& rewriter);

// one_position.cc: where one position of a sequence is used, the others are not computed.
bool ComputeOnePosition(Node& node, Rewriter& rewriter);

// recognize_norm.cc: layer, RMS, group and instance normalization.
bool RecognizeNorm(Node& node, Rewriter& rewriter);

// recognize_recurrent.cc: a loop whose body computes a recurrent cell becomes one op.
bool RecognizeRecurrent(Node& node, Rewriter& rewriter);

// sequences.cc: what is left around such a loop.
bool MergeReversals(Node& node, Rewriter& rewriter);
bool TakeLastState(Node& node, Rewriter& rewriter);

// recognize_repeat.cc: TensorFlow's ragged ops are built on tf.repeat, which is a dozen ops.
bool RecognizeRepeat(Node& node, Rewriter& rewriter);

// activations.cc: activations that were written out as arithmetic.
bool RecognizePrelu(Node& node, Rewriter& rewriter);
bool RecognizeActivation(Node& node, Rewriter& rewriter);

// fuse_attention.cc
bool FuseAttention(Node& node, Rewriter& rewriter);
bool FuseAttentionTranspose(Node& node, Rewriter& rewriter);

// cache.cc: a key-value cache is read where it lies.
bool CancelConcat(Node& node, Rewriter& rewriter);
bool CancelUnstack(Node& node, Rewriter& rewriter);
bool GatherWhereItLies(Node& node, Rewriter& rewriter);
bool AttendToCache(Node& node, Rewriter& rewriter);

// transposes.cc
bool SinkTranspose(Node& node, Rewriter& rewriter);

// fuse_convolution.cc
bool FoldPadding(Node& node, Rewriter& rewriter);
bool FuseSeparable(Node& node, Rewriter& rewriter);

// fuse_recurrent.cc
bool TrimRecurrent(Node& node, Rewriter& rewriter);
bool AbsorbReversal(Node& node, Rewriter& rewriter);
bool JoinDirections(Node& node, Rewriter& rewriter);
bool FuseEmbedding(Node& node, Rewriter& rewriter);

// The fastest sigmoid gives 0 where the true one gives 1e-17. This keeps it from recurrent ops
// whose results are later compared with zero, as a Masking layer does.
void KeepTestedGatesExact(Graph& graph);

// Makes one node of those with the same op, attributes and inputs.
void MergeDuplicates(Graph& graph);

}  // namespace vivace
