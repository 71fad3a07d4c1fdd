// The ops of TensorFlow Decision Forests.

#include "import/tensorflow/ops/families.h"
#include "ops/forest/predict.h"
#include "ops/nn/normalize.h"

namespace vivace::tensorflow {
namespace {

Results Load(const Call& op) {
  op.resource(0).As<ForestResource>() = {op.Text("file_prefix"), nullptr};
  return {};
}

const ForestModel& ModelOf(const Call& op) {
  Resource& resource = op.resource(6);
  if (resource.refusal) throw resource.refusal;
  auto& forest = resource.As<ForestResource>();
  if (!forest.model) {
    forest.model = std::make_shared<ForestModel>(ReadForest([&](const std::string& name) {
      return op.context().store().ReadAsset(forest.prefix + name);
    }));
  }
  return *forest.model;
}

// A kind of feature that the model lacks is a matrix with no rows.
ForestFeatures FeaturesOf(const Call& op) { return {op[0], op[1], op[2], {op[3], op[4]}, op[5]}; }

Results Predict(const Call& op) {
  const ForestModel& model = ModelOf(op);
  const TensorView bias(DType::kFloat32, {std::ssize(model.bias)},
                        const_cast<float*>(model.bias.data()));
  Value y = SumLeaves(model.forest, FeaturesOf(op)) + Literal(Tensor::CopyOf(bias));
  switch (model.link) {
    case ForestModel::kIdentity:
      break;
    case ForestModel::kSigmoid:
      y = Sigmoid(y);
      y = Concat({Like(y, 1) - y, y}, 1);
      break;
    case ForestModel::kSoftmax:
      y = Softmax(y, 1);
      break;
    case ForestModel::kExp:
      y = Activate(Minimum(Maximum(y, Like(y, -19)), Like(y, 19)), {Activation::kExp});
      break;
  }
  std::vector<std::string_view> labels(model.labels.begin(), model.labels.end());
  const int64_t width = y.dim(1).value();
  if (op.Int("dense_output_dim") != width) Fail<InputError>("its model has {} outputs", width);
  labels.resize(width);
  return {y, Literal(Tensor::CopyOf(TensorView(DType::kString, {width}, labels.data())))};
}

constexpr OpDef kOps[] = {
    {"SimpleMLCreateModelResource", [](const Call& op) -> Results { return {&ResourceOf(op)}; }},
    {"SimpleMLLoadModelFromPathWithHandle", Load, {}, OpDef::kEffect},
    {"SimpleMLInferenceOpWithHandle", Predict, "dense_predictions dense_col_representation"},
    {"SimpleMLInferenceLeafIndexOpWithHandle",
     [](const Call& op) -> Results { return FindLeaves(ModelOf(op).forest, FeaturesOf(op)); }},
};

}  // namespace

OpTable ForestOps() { return kOps; }

}  // namespace vivace::tensorflow
