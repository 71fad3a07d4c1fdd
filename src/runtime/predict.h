#pragma once

#include <span>
#include <vector>

#include "runtime/stream.h"
#include "vivace/model.h"

namespace vivace {

// Model::Predict, and its parts for a caller that would rather not copy results twice.
std::vector<Tensor> Predict(Stream& stream, std::span<const TensorView> inputs,
                            const PredictOptions& options);

// Adds or drops a last axis of size 1 where the signature wants that, as Keras does.
void FitRanks(const Signature& signature, std::span<TensorView> inputs);

// How many rows to run at a time, or 0 if Stream::Run should take the inputs whole.
int64_t PieceRows(Stream& stream, std::span<const TensorView> inputs, int64_t batch_size);

std::vector<Tensor> RunInPieces(Stream& stream, std::span<const TensorView> inputs,
                                int64_t piece_rows, const std::function<void()>& between_pieces);

std::vector<Tensor> CopiesOf(std::span<const TensorView> views);

}  // namespace vivace
