#include "vivace/model.h"

#include "import/load.h"
#include "import/serialized.h"
#include "runtime/predict.h"
#include "runtime/summary.h"

namespace vivace {

std::string_view Version() { return VIVACE_VERSION; }

Session::Session(std::shared_ptr<Engine> engine)
    : engine_(std::move(engine)), stream_(std::make_unique<Stream>(*engine_, Stream::kOwned)) {}
Session::Session(Session&& other) noexcept = default;
Session::~Session() = default;

Session& Session::operator=(Session&& other) noexcept {
  stream_ = std::move(other.stream_);  // First, as the old stream refers to the old engine.
  engine_ = std::move(other.engine_);
  return *this;
}

std::span<const TensorView> Session::Run(std::span<const TensorView> inputs, int signature) {
  return stream_->Run(signature, inputs);
}

std::vector<Tensor> Session::Predict(std::span<const TensorView> inputs,
                                     const PredictOptions& options) {
  return vivace::Predict(*stream_, inputs, options);
}

void Session::ResetStates() { stream_->ResetStates(); }

Model Model::Load(const std::string& path, const LoadOptions& options) {
  return Model(Engine::Load(path, options, [&] { return LoadModule(path, options); }));
}

Model Model::LoadBytes(std::string_view bytes, const LoadOptions& options) {
  return Model(Engine::Load("", options, [&] { return LoadModuleFromBytes(bytes, options); }));
}

std::span<const Signature> Model::signatures() const { return engine_->signatures(); }

int Model::FindSignature(std::string_view name) const { return engine_->FindSignature(name); }

std::vector<Tensor> Model::Run(std::span<const TensorView> inputs, int signature) const {
  const StreamPool::Loan stream(engine_->streams());
  return CopiesOf(stream->Run(signature, inputs));
}

std::vector<Tensor> Model::Predict(std::span<const TensorView> inputs,
                                   const PredictOptions& options) const {
  const StreamPool::Loan stream(engine_->streams());
  return vivace::Predict(*stream, inputs, options);
}

Session Model::NewSession() const { return Session(engine_); }

void Model::ResetStates() const { StreamPool::Loan(engine_->streams())->ResetStates(); }

std::vector<Tensor> Model::GetWeights() const { return engine_->GetWeights(); }

void Model::SetWeights(std::span<const TensorView> weights) const { engine_->SetWeights(weights); }

std::string Model::Serialize() const { return vivace::Serialize(engine_->snapshot()->source()); }

std::string Model::Summary() const { return Summarize(*engine_); }

}  // namespace vivace
