#include "kernels/attention/attention.h"

#include <numeric>

#include "base/memory.h"
#include "base/thread_pool.h"
#include "kernels/dispatch.h"
#include "kernels/split.h"

namespace vivace {
namespace {

constexpr int64_t kBlockQueries = AttentionBlock::kMostQueries;
// The keys and values of all heads stay in cache if there are so few.
constexpr int64_t kFewKeys = 256;

AttentionBlock SizesOf(const Attention::Call& call) {
  return {
      .keys = call.keys, .key_features = call.key_features, .value_features = call.value_features};
}

size_t WorkerBytes(const Attention::Call& call) {
  return RoundUp(SizesOf(call).ScratchFloats() * sizeof(float), kAlignment);
}

}  // namespace

Attention::Attention(Isa isa) : loops_(&LoopsFor<AttentionLoops>(isa)) {}

size_t Attention::ScratchBytes(const Call& call, int threads) {
  return threads * WorkerBytes(call);
}

void Attention::Run(const Call& call, std::byte* scratch, int threads) const {
  const int64_t heads = ElementCount(call.heads);
  const int64_t blocks = DivideRoundingUp(call.queries, kBlockQueries);
  // With few queries, the time goes to reading the keys and values.
  const double work = static_cast<double>(heads) * std::max<int64_t>(call.queries, 4) * call.keys *
                      (call.key_features + call.value_features + kWorkPerElement);
  // Tasks go by positions where they can, so that a thread keeps the rows it had in the last step.
  const int64_t across = call.keys <= kFewKeys && !call.heads.empty() ? call.heads.back() : 1;
  ParallelFor(ThreadsWorthUsing(work, threads), heads * blocks, [&](int64_t task, int worker) {
    RunBlock(call, task / across / blocks * across + task % across,
             task / across % blocks * kBlockQueries,
             reinterpret_cast<float*>(scratch + worker * WorkerBytes(call)));
  });
}

void Attention::RunBlock(const Call& call, int64_t head, int64_t first_query,
                         float* scratch) const {
  const int axes = call.heads.size();
  Shape place = call.heads;
  for (int axis = axes - 1; axis >= 0; head /= call.heads[axis--]) {
    place[axis] = head % call.heads[axis];
  }
  Shape shared = place;
  if (axes > 0) shared.back() /= call.group;
  place.push_back(first_query);
  const auto offset = [](const Shape& at, const Shape& strides) {
    return std::inner_product(at.begin(), at.end(), strides.begin(), int64_t{0});
  };
  const auto matrix = [&](const Array<const float>& x, const Shape& at) {
    return MatrixView{x.data + offset(at, x.strides), x.strides[axes], x.strides[axes + 1]};
  };

  ScoreEdit edits[kMostEdits];
  for (size_t i = 0; i < call.edits.size(); ++i) {
    const auto& [kind, after_softmax, fill, operand] = call.edits[i];
    const size_t element = kind == ScoreEdit::kMask ? sizeof(bool) : sizeof(float);
    const auto* start = static_cast<const char*>(operand.data);
    edits[i] = {kind,
                after_softmax,
                fill,
                start + offset(place, operand.strides) * element,
                operand.strides[axes],
                operand.strides[axes + 1]};
  }
  AttentionBlock block = SizesOf(call);
  block.queries = std::min(kBlockQueries, call.queries - first_query);
  block.query = matrix(call.query, place);
  block.key = matrix(call.key, shared);
  block.value = matrix(call.value, shared);
  if (call.past > 0) {
    block.past = call.past;
    block.past_key = matrix(call.past_key, shared);
    block.past_value = matrix(call.past_value, shared);
  }
  block.output = call.output.data + offset(place, call.output.strides);
  block.output_stride = call.output.strides[axes];
  block.scale = call.scale;
  block.edits = std::span(edits, call.edits.size());
  loops_->attend(block, scratch);
}

}  // namespace vivace
