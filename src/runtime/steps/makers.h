#pragma once

#include "runtime/kernel.h"

namespace vivace {

// The files of this folder join ops to the loops in kernels/. Each of these is a KernelMaker.

// matmuls.cc
std::unique_ptr<Kernel> MakeDenseKernel(const Node& node, Constants& constants);
std::unique_ptr<Kernel> MakeMatMulKernel(const Node& node, Constants& constants);

// stored_weights.cc
std::unique_ptr<Kernel> MakeStoredDenseKernel(const Node& node, Constants& constants);
std::unique_ptr<Kernel> MakeDynamicDenseKernel(const Node& node, Constants& constants);
std::unique_ptr<Kernel> MakeNarrowGatherKernel(const Node& node, Constants& constants);

// convolutions.cc
std::unique_ptr<Kernel> MakeConvolutionKernel(const Node& node, Constants& constants);
std::unique_ptr<Kernel> MakeSeparableKernel(const Node& node, Constants& constants);
std::unique_ptr<Kernel> MakePoolKernel(const Node& node, Constants& constants);

// quantized_linear.cc and quantized_elementwise.cc
std::unique_ptr<Kernel> MakeQuantizedDenseKernel(const Node& node, Constants& constants);
std::unique_ptr<Kernel> MakeQuantizedConvolutionKernel(const Node& node, Constants& constants);
std::unique_ptr<Kernel> MakeByteKernel(const Node& node, Constants& constants);

// recurrent.cc
std::unique_ptr<Kernel> MakeRecurrentKernel(const Node& node, Constants& constants);

// elementwise.cc
std::unique_ptr<Kernel> MakeActivationKernel(const Node& node, Constants& constants);
std::unique_ptr<Kernel> MakeBinaryKernel(const Node& node, Constants& constants);
std::unique_ptr<Kernel> MakeScaleShiftKernel(const Node& node, Constants& constants);
std::unique_ptr<Kernel> MakeTransposeKernel(const Node& node, Constants& constants);

// attention.cc
std::unique_ptr<Kernel> MakeAttentionKernel(const Node& node, Constants& constants);

// moves.cc
std::unique_ptr<Kernel> MakeMoveKernel(const Node& node, Constants& constants);

// chain.cc
std::unique_ptr<Kernel> MakeChainKernel(const Node& node, Constants& constants);

// maps.cc
std::unique_ptr<Kernel> MakePreluKernel(const Node& node, Constants& constants);
std::unique_ptr<Kernel> MakeUnaryKernel(const Node& node, Constants& constants);
std::unique_ptr<Kernel> MakeResizeKernel(const Node& node, Constants& constants);

// reductions.cc
std::unique_ptr<Kernel> MakeSoftmaxKernel(const Node& node, Constants& constants);
std::unique_ptr<Kernel> MakeLayerNormKernel(const Node& node, Constants& constants);
std::unique_ptr<Kernel> MakeGroupNormKernel(const Node& node, Constants& constants);
std::unique_ptr<Kernel> MakeArgReduceKernel(const Node& node, Constants& constants);
std::unique_ptr<Kernel> MakeForestKernel(const Node& node, Constants& constants);
std::unique_ptr<Kernel> MakeReduceKernel(const Node& node, Constants& constants);

}  // namespace vivace
