#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/function_ref.h"
#include "base/turn_lock.h"
#include "graph/module.h"
#include "graph/randomness.h"
#include "runtime/program.h"
#include "runtime/stream_pool.h"
#include "vivace/load_options.h"

namespace vivace {

// What stands behind a Model: its graphs, their plans, and its current weights. Thread-safe.
class Engine {
 public:
  // What is known of a signature beyond its description.
  struct Entry {
    std::optional<Plan> plan;  // Absent if it is refused, or runs on the reference interpreter.
    bool has_ragged_inputs = false;
    bool rows_independent = false;
    bool is_random = false;
  };

  // One set of weights, and what is derived from it. A call holds on to the one that it began with.
  class Snapshot {
   public:
    Snapshot(const Engine& engine, Source source);
    const Source& source() const { return packings_.source(); }
    Packings& packings() const { return packings_; }
    const Program& program(int signature) const;  // Packed on first use.

   private:
    struct Packed {
      TurnLock lock;
      std::unique_ptr<const Program> program;  // Set only once whole, so a fork cannot tear it.
    };

    const Engine& engine_;
    mutable Packings packings_;
    mutable std::vector<Packed> programs_;
  };

  // Makes an engine of what `import` returns. `name`, of the file, starts every error's message.
  static std::shared_ptr<Engine> Load(const std::string& name, const LoadOptions& options,
                                      FunctionRef<Module()> import);
  Engine(Module module, std::string name, const LoadOptions& options);

  const std::string& name() const { return name_; }
  const Module& module() const { return module_; }  // All but its source, which is the snapshot's.
  std::span<const Signature> signatures() const { return signatures_; }
  const Entry& entry(int signature) const { return entries_[signature]; }
  int FindSignature(std::string_view name) const;
  int threads() const { return threads_; }

  // The number goes up whenever there is a new snapshot, and is cheap to read on each call.
  uint64_t snapshot_number() const { return snapshot_number_.load(std::memory_order_acquire); }
  std::shared_ptr<const Snapshot> snapshot() const;

  std::vector<Tensor> GetWeights() const;
  void SetWeights(std::span<const TensorView> weights);

  StreamPool& streams() { return streams_; }
  RandomSource& random_source() const { return random_source_; }

 private:
  void Publish(Source source);

  Module module_;
  std::string name_;
  int threads_;
  std::vector<Signature> signatures_;
  std::vector<Entry> entries_;

  mutable std::mutex snapshot_mutex_;  // Taken within a NoFork.
  std::shared_ptr<const Snapshot> snapshot_;
  std::atomic<uint64_t> snapshot_number_ = 0;

  mutable RandomSource random_source_;
  StreamPool streams_;
};

}  // namespace vivace
