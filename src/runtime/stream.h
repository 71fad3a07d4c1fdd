#pragma once

#include <memory>
#include <span>
#include <vector>

#include "kernels/sharing.h"
#include "runtime/engine.h"
#include "runtime/executor.h"
#include "runtime/high_water.h"

namespace vivace {

// What stands behind a Session: the memory and state for one call after another. The engine must
// outlive it.
class Stream {
 public:
  // A stream that is lent to a model's own calls does not carry transient variables over.
  enum Use { kOwned, kLent };
  Stream(const Engine& engine, Use use);

  const Engine& engine() const { return engine_; }
  State& state() { return workspace_.state; }
  void ResetStates();

  // See Session::Run.
  std::span<const TensorView> Run(int signature, std::span<const TensorView> inputs);

  // How much planned memory a call of the default signature would need. 0 if that is not planned.
  size_t ArenaBytes(std::span<const TensorView> inputs);

  // A stream gives back surplus memory at its next call. Whoever knows that the last results are no
  // longer in use may do so sooner.
  HighWater& high_water() { return high_water_; }
  void ReleaseMemory() noexcept;

  // For a stream that a fork caught in mid-call: a new one, with the state that was last committed.
  // The rest of this one may be half written, so it must be leaked.
  std::unique_ptr<Stream> Salvage();

  // While this lives the stream keeps to the weights that it has, so that pieces of a batch agree.
  class Pin {
   public:
    explicit Pin(Stream& stream) : stream_(stream) {
      stream.FollowWeights();
      stream.pinned_ = true;
    }
    Pin(const Pin&) = delete;
    Pin& operator=(const Pin&) = delete;
    ~Pin() { stream_.pinned_ = false; }

   private:
    Stream& stream_;
  };

 private:
  std::span<const TensorView> SetLastResultsAside(int signature,
                                                  std::span<const TensorView> inputs);
  void FollowWeights();
  std::span<const TensorView> RunInNewMemory(int signature, std::span<const TensorView> inputs);
  std::span<const TensorView> RunOnce(int signature, std::span<const TensorView> inputs);
  void NoteUsage(const Executor* executor, std::span<const TensorView> inputs);
  // Checks and converts the inputs, and returns an executor that is bound to them, if there is a
  // plan.
  Executor* Prepare(int signature, std::span<const TensorView>& inputs);
  std::span<const TensorView> WithDeclaredTypes(const Function& function,
                                                std::span<const TensorView> inputs);
  std::span<const TensorView> RunReference(const Graph& graph, std::span<const TensorView> inputs);

  const Engine& engine_;
  Use use_;
  bool has_state_;
  std::span<const TensorView> last_results_;  // Of a session.
  std::vector<TensorCopy> aside_;
  std::vector<TensorCopy> spare_aside_;
  std::vector<TensorView> passed_;
  Workspace workspace_;
  Sharing sharing_;
  HighWater high_water_;

  bool pinned_ = false;
  uint64_t snapshot_number_ = 0;
  std::shared_ptr<const Engine::Snapshot> snapshot_;
  std::vector<std::unique_ptr<Executor>> executors_;  // By signature, made on first use.

  std::vector<TensorView> converted_;
  std::vector<Buffer> conversions_;
  std::vector<Tensor> reference_results_;
  std::vector<TensorView> reference_views_;
};

}  // namespace vivace
