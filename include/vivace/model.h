#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "vivace/error.h"
#include "vivace/export.h"
#include "vivace/load_options.h"
#include "vivace/signature.h"
#include "vivace/tensor.h"

namespace vivace {

class Engine;
class Stream;

// Such as "1.2.3".
VIVACE_API std::string_view Version();

struct PredictOptions {
  // How many rows to run at a time where that could change the answers. 0 is the format's own
  // custom: 32 for a Keras model, and the whole batch for any other.
  int64_t batch_size = 0;
  // Called between pieces of a large batch. It may throw, to stop the call.
  std::function<void()> between_pieces;
};

// One stream of calls to a model, with its own scratch memory and its own state. It serves one
// thread at a time, and keeps the model alive.
class VIVACE_API Session {
 public:
  Session(Session&& other) noexcept;
  Session& operator=(Session&& other) noexcept;
  ~Session();

  // Runs the signature at this place in Model::signatures(). Inputs and results are in its order, a
  // ragged one as several tensors; see TensorSpec. Numbers of another dtype are converted if they
  // fit. The results are valid until the session's next call, and while the inputs are. They may be
  // that call's inputs; a key-value cache that is passed back so is updated in place. A call with
  // shapes that the session has lately seen allocates nothing and takes no lock.
  std::span<const TensorView> Run(std::span<const TensorView> inputs, int signature = 0);
  std::span<const TensorView> Run(std::initializer_list<TensorView> inputs, int signature = 0) {
    return Run(std::span(inputs), signature);
  }

  // As Model::Predict.
  std::vector<Tensor> Predict(std::span<const TensorView> inputs,
                              const PredictOptions& options = {});

  void ResetStates();

 private:
  friend class Model;
  explicit Session(std::shared_ptr<Engine> engine);

  std::shared_ptr<Engine> engine_;
  std::unique_ptr<Stream> stream_;
};

// A trained model, ready to run. Any number of threads may call it at once. Copies are handles to
// the same model. Failures are thrown as the errors of error.h, and leave it usable.
class VIVACE_API Model {
 public:
  // The format is told from the content. Afterwards the model depends on neither file nor bytes.
  static Model Load(const std::string& path, const LoadOptions& options = {});
  static Model LoadBytes(std::string_view bytes, const LoadOptions& options = {});

  // The default signature comes first.
  std::span<const Signature> signatures() const;
  int FindSignature(std::string_view name) const;  // Throws InputError, listing the names.
  const std::vector<TensorSpec>& inputs() const { return signatures()[0].inputs; }
  const std::vector<TensorSpec>& outputs() const { return signatures()[0].outputs; }

  // As Session::Run, with results of their own. The calls of a model that has state form one
  // stream, and take turns.
  std::vector<Tensor> Run(std::span<const TensorView> inputs, int signature = 0) const;
  std::vector<Tensor> Run(std::initializer_list<TensorView> inputs, int signature = 0) const {
    return Run(std::span(inputs), signature);
  }

  // Runs the default signature as Keras's predict does: over any number of rows, in pieces and so
  // in bounded memory, also when the model's batch size is fixed. A last axis of size 1 is added or
  // dropped where the model wants that.
  std::vector<Tensor> Predict(std::span<const TensorView> inputs,
                              const PredictOptions& options = {}) const;
  std::vector<Tensor> Predict(std::initializer_list<TensorView> inputs,
                              const PredictOptions& options = {}) const {
    return Predict(std::span(inputs), options);
  }

  Session NewSession() const;
  void ResetStates() const;  // Those of the model's own stream, not of its sessions.

  // In Keras's order. The tensors returned are the model's own, and must not be written to. A call
  // that overlaps SetWeights sees either the old weights or the new, never a mixture.
  std::vector<Tensor> GetWeights() const;
  void SetWeights(std::span<const TensorView> weights) const;
  void SetWeights(std::span<const Tensor> weights) const {
    SetWeights(std::vector<TensorView>(weights.begin(), weights.end()));
  }

  // Bytes that LoadBytes, in this and every later release, makes the model from. They hold its
  // current weights, and not its state.
  std::string Serialize() const;

  std::string Summary() const;  // A table of the layers, for people.

 private:
  friend class Inspector;
  explicit Model(std::shared_ptr<Engine> engine) : engine_(std::move(engine)) {}

  std::shared_ptr<Engine> engine_;
};

}  // namespace vivace
