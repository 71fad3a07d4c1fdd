#pragma once

#include <atomic>
#include <deque>
#include <future>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "server/config/files.h"
#include "server/config/options.h"
#include "server/metrics.h"
#include "vivace/model.h"

namespace vivace::server {

// The memory that tensors take, with the text of their strings. At least 1.
int64_t BytesOf(std::span<const Tensor> inputs);

// Learns how large a call may be and still be over so soon that an I/O thread can make it.
class Pace {
 public:
  bool IsQuick(std::span<const Tensor> inputs) const;
  void Record(std::span<const Tensor> inputs, Clock::duration taken);

 private:
  std::atomic<int64_t> quick_bytes_ = 0;
};

// A signature, with what serving it needs.
struct Method {
  int index = 0;
  const Signature* signature = nullptr;
  std::vector<TensorSpec> flat_inputs;  // See Flattened.
  std::vector<TensorSpec> flat_outputs;
  std::string kind;                        // Such as "tensorflow/serving/predict".
  std::map<std::string, Tensor> defaults;  // For inputs that a request may leave out.
  // Whether a call's time follows from its shapes, and it never waits for another call.
  bool may_be_quick = false;
  mutable Pace pace;

  bool Declares(std::span<const Tensor> inputs) const;  // Whether they have the declared shapes.
};

// One version of a model, loaded and warm. Thread-safe.
class Servable {
 public:
  // Throws what Model::Load does. Whatever the model makes of zeros, it is no failure.
  Servable(std::string name, int64_t version, const std::string& version_path,
           const Options& options);

  const std::string& name() const { return name_; }
  int64_t version() const { return version_; }
  bool has_state() const { return has_state_; }
  Metrics& metrics() const { return metrics_; }
  const std::string& signature_defs() const { return signature_defs_; }  // A SignatureDefMap.
  const std::optional<BatchingConfig>& batching() const { return batching_; }

  // An empty name stands for the default. Null if there is none.
  const Method* Find(std::string_view signature) const;

  // Takes any shapes that the graph can compute, whatever the signature declares.
  std::vector<Tensor> Run(const Method& method, std::span<const Tensor> inputs) const;

 private:
  void Warm(const Method& method, Clock::duration allowed) const;
  const std::optional<Model>& ModelForAnyShapes() const;

  std::string name_;
  int64_t version_;
  Metrics& metrics_;
  std::string path_;
  bool is_saved_model_ = false;
  LoadOptions load_options_;
  Model model_;
  bool has_state_;
  std::string signature_defs_;
  std::deque<Method> methods_;
  std::optional<BatchingConfig> batching_;

  mutable std::once_flag any_shapes_once_;
  mutable std::shared_future<std::optional<Model>> any_shapes_;  // Last, since it may be loading.
};

}  // namespace vivace::server
