#include "import/tensorflow/forest_files.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "base/fail.h"
#include "base/limits.h"
#include "formats/inflate.h"
#include "formats/protobuf.h"

namespace vivace::tensorflow {
namespace {

// The numbers of fields, and of the values of enums.
namespace model {
enum { kName = 1, kTask = 2, kLabel = 3, kFeatures = 5 };
enum { kClassification = 1, kCategoricalUplift = 4, kNumericalUplift = 5 };
enum { kShards = 1, kTrees = 2 };  // Of every kind of forest's header.
}  // namespace model
namespace column {
enum { kType = 1, kName = 2, kNumbers = 5, kCategories = 6, kBins = 8 };
enum { kNumerical = 1, kCategorical = 4, kSet = 5, kBoolean = 7, kBinned = 9 };
enum { kMean = 1, kCount = 2, kAreIntegers = 5, kItems = 7, kIndex = 1, kBoundaries = 1 };
}  // namespace column
namespace node {
enum { kClasses = 1, kValue = 2, kCondition = 3, kUplift = 5 };
enum { kIfMissing = 1, kAttribute = 2, kTest = 3 };
enum { kIsMissing = 1, kAtLeast, kIsTrue, kInList, kInBitmap, kBinAtLeast, kOblique };
}  // namespace node

[[noreturn]] void Damaged(std::string_view why) {
  Fail<FormatError>("the decision forest is damaged: {}", why);
}

uint32_t Uint32At(std::string_view bytes, size_t at) {
  uint32_t number = 0;
  if (bytes.size() < at + sizeof number) Damaged("a file of nodes is cut short");
  std::memcpy(&number, bytes.data() + at, sizeof number);
  return number;
}

double DoubleIn(Proto message, int field) {
  const std::vector<double> values = message.Doubles(field);
  return values.empty() ? 0 : values.back();
}

// A "blob sequence": eight bytes of header, then records with their sizes, perhaps through gzip.
void ForEachRecord(std::string_view file, FunctionRef<void(Proto)> visit) {
  if (!file.starts_with("BS")) Fail<UnsupportedError>("its trees are not in a blob sequence");
  const bool compressed = (Uint32At(file, 4) & 0xff) != 0 && file[2] != 0;
  file.remove_prefix(8);
  std::string inflated;
  if (compressed) {
    const uint32_t size = Uint32At(file, std::max<size_t>(file.size(), 4) - 4);
    if (size > file.size() * kMaxDeflateRatio) Damaged("a file of nodes claims an absurd size");
    CheckUnpackedSize(size);
    inflated.resize(size);
    InflateGzip(file, std::as_writable_bytes(std::span(inflated)));
    file = inflated;
  }
  while (!file.empty()) {
    const size_t size = Uint32At(file, 0);
    if (size > file.size() - 4) Damaged("a file of nodes is cut short");
    visit(Proto(file.substr(4, size)));
    file.remove_prefix(4 + size);
  }
}

class Reader {
 public:
  explicit Reader(FunctionRef<std::string_view(const std::string&)> read)
      : read_(read), model_(read("header.pb")), specs_(Proto(read("data_spec.pb")).Messages(1)) {}

  ForestModel Read() {
    ReadFeatures();
    const std::string_view name = model_.Text(model::kName);
    if (name == "GRADIENT_BOOSTED_TREES") {
      ReadBoosted(Proto(read_("gradient_boosted_trees_header.pb")));
    } else if (name == "RANDOM_FOREST") {
      ReadRandom(Proto(read_("random_forest_header.pb")));
    } else {
      Fail<UnsupportedError>("its model is a {}", Quote(name));
    }
    if (result_.labels.empty()) result_.labels = {""};
    return std::move(result_);
  }

 private:
  struct Feature {
    int64_t type = 0;  // 0 if the model does not take the column.
    int place = 0;     // Among those of its kind.
    float mean = 0;
    std::vector<float> boundaries;
  };
  using LeafReader = FunctionRef<void(Proto leaf, std::span<float> values)>;

  Proto Spec(int64_t index) const {
    if (index < 0 || index >= std::ssize(specs_)) Damaged("it names a column that it lacks");
    return specs_[index];
  }

  void ReadFeatures() {
    features_.resize(specs_.size());
    std::vector<Feature*> booleans;
    for (const int64_t index : model_.Ints(model::kFeatures)) {
      const Proto spec = Spec(index);
      Feature& feature = features_[index];
      if (feature.type != 0) Damaged("it takes a column twice");
      feature.type = spec.Int(column::kType);
      if (feature.type == column::kNumerical || feature.type == column::kBinned) {
        feature.place = layout_.numbers++;
        feature.mean = static_cast<float>(DoubleIn(spec.Message(column::kNumbers), column::kMean));
        feature.boundaries = spec.Message(column::kBins).Floats(column::kBoundaries);
      } else if (feature.type == column::kBoolean) {
        booleans.push_back(&feature);
      } else if (feature.type == column::kCategorical || feature.type == column::kSet) {
        auto& sizes = feature.type == column::kSet ? layout_.sets : layout_.categories;
        feature.place = static_cast<int>(sizes.size());
        sizes.push_back(static_cast<int32_t>(std::clamp<int64_t>(
            spec.Message(column::kCategories).Int(column::kCount), 1, INT32_MAX - 1)));
      } else {
        Fail<UnsupportedError>("feature {} is a list", Quote(spec.Text(column::kName)));
      }
    }
    for (Feature* feature : booleans) feature->place = layout_.numbers++;
  }

  // The label's category 0 is for values out of the vocabulary, and no class.
  void ReadClasses() {
    const Proto spec = Spec(model_.Int(model::kLabel)).Message(column::kCategories);
    const int64_t count = spec.Int(column::kCount);
    if (count < 2 || count > kMostSums) Damaged("its number of classes is absurd");
    for (int64_t i = 1; i < count; ++i) result_.labels.push_back(std::to_string(i));
    if (spec.Int(column::kAreIntegers) != 0) return;
    for (const auto& [label, item] : spec.Map(column::kItems)) {
      const int64_t index = item.Int(column::kIndex);
      if (index > 0 && index < count) result_.labels[index - 1] = label;
    }
  }

  void ReadBoosted(Proto header) {
    enum { kLoss = 3, kBias = 4, kTreesPerRound = 5, kGivesLogits = 9 };
    enum { kBinomial = 1, kMultinomial = 3, kFocal = 6, kPoisson = 7, kLastLoss = 10 };
    const int64_t loss = header.Int(kLoss);
    if (loss < 1 || loss > kLastLoss) Fail<UnsupportedError>("its loss is number {}", loss);
    if (model_.Int(model::kTask) == model::kClassification) ReadClasses();
    if (header.Int(kGivesLogits) != 0) {
      if (result_.labels.size() == 2) result_.labels = {"logit"};
    } else if (loss == kBinomial || loss == kFocal) {
      result_.link = ForestModel::kSigmoid;
    } else if (loss == kMultinomial) {
      result_.link = ForestModel::kSoftmax;
    }
    if (loss == kPoisson) result_.link = ForestModel::kExp;
    result_.bias = header.Floats(kBias);
    const int64_t sums = header.Has(kTreesPerRound) ? header.Int(kTreesPerRound) : 1;
    if (sums < 1 || sums != std::ssize(result_.bias)) Damaged("its first predictions do not fit");
    ReadTrees(header, sums, 1, [](Proto leaf, std::span<float> values) {
      values[0] = leaf.Message(node::kValue).Float(1);
    });
  }

  void ReadRandom(Proto header) {
    enum { kWinnerTakesAll = 3, kEffects = 4, kTreatment = 9 };
    const auto trees = static_cast<double>(header.Int(model::kTrees));
    const int64_t task = model_.Int(model::kTask);
    if (task == model::kClassification) {
      ReadClasses();
      const bool votes = !header.Has(kWinnerTakesAll) || header.Int(kWinnerTakesAll) != 0;
      const int64_t count = std::ssize(result_.labels);
      return ReadTrees(header, count, count, [&](Proto leaf, std::span<float> values) {
        const Proto classes = leaf.Message(node::kClasses);
        const std::vector<double> counts = classes.Message(2).Doubles(1);
        const double all = DoubleIn(classes.Message(2), 2);
        const int64_t winner = classes.Int(1);
        if (!votes && std::ssize(counts) != count + 1) Damaged("a leaf lacks its classes");
        for (int64_t i = 1; i <= count; ++i) {
          const double share = votes ? (i == winner ? 1 : 0) : counts[i] / all;
          values[i - 1] = static_cast<float>(share / trees);
        }
      });
    }
    const bool is_uplift = task == model::kCategoricalUplift || task == model::kNumericalUplift;
    const int64_t count =  // Neither category 0 nor the control group has an effect.
        is_uplift ? Spec(model_.Int(kTreatment)).Message(column::kCategories).Int(column::kCount)
                  : 3;
    if (count < 3) Damaged("it has no treatment");
    ReadTrees(header, count - 2, count - 2, [&](Proto leaf, std::span<float> values) {
      const std::vector<float> own = is_uplift ? leaf.Message(node::kUplift).Floats(kEffects)
                                               : std::vector{leaf.Message(node::kValue).Float(1)};
      if (own.size() != values.size()) Damaged("a leaf lacks its effects");
      for (size_t i = 0; i < own.size(); ++i) values[i] = static_cast<float>(own[i] / trees);
    });
  }

  void ReadTrees(Proto header, int64_t sums, int64_t width, LeafReader read_leaf) {
    if (sums > kMostSums) Damaged("its number of outputs is absurd");
    layout_.sums = static_cast<int>(sums);
    layout_.leaf_width = static_cast<int>(width);
    result_.bias.resize(sums);
    auto forest = std::make_shared<Forest>(layout_);
    std::vector<float> values(width);
    const int64_t shards = header.Int(model::kShards);
    for (int64_t shard = 0; shard < shards; ++shard) {
      ForEachRecord(read_(fmt::format("nodes-{:05}-of-{:05}", shard, shards)), [&](Proto node) {
        if (node.Has(node::kCondition)) return AddSplit(node.Message(node::kCondition), *forest);
        read_leaf(node, values);
        forest->AddLeaf(values);
      });
    }
    if (forest->depth() > 0 || forest->tree_count() != header.Int(model::kTrees))
      Damaged("it lacks some of its trees' nodes");
    result_.forest = std::move(forest);
  }

  const Feature& FeatureAt(int64_t index, std::initializer_list<int> types) const {
    Spec(index);
    if (std::ranges::find(types, features_[index].type) == types.end())
      Damaged("a node tests a column that is no feature of that kind");
    return features_[index];
  }

  void AddSplit(Proto condition, Forest& forest) const {
    using namespace column;  // NOLINT(google-build-using-namespace)
    const Proto test = condition.Message(node::kTest);
    const int64_t index = condition.Int(node::kAttribute);
    const bool if_missing = condition.Int(node::kIfMissing) != 0;
    if (test.Has(node::kAtLeast)) {
      forest.AddAtLeast(FeatureAt(index, {kNumerical, kBinned}).place,
                        test.Message(node::kAtLeast).Float(1), if_missing);
    } else if (test.Has(node::kIsTrue)) {
      forest.AddAtLeast(FeatureAt(index, {kBoolean}).place, 0.5F, if_missing);
    } else if (test.Has(node::kBinAtLeast)) {
      const Feature& feature = FeatureAt(index, {kBinned});
      const int64_t bin = test.Message(node::kBinAtLeast).Int(1);
      if (bin < 1 || bin > std::ssize(feature.boundaries)) Damaged("a node names no bin");
      forest.AddAtLeast(feature.place, feature.boundaries[bin - 1], if_missing);
    } else if (test.Has(node::kOblique)) {
      AddOblique(test.Message(node::kOblique), forest);
    } else if (test.Has(node::kIsMissing)) {
      const Feature& feature =
          FeatureAt(index, {kNumerical, kBinned, kBoolean, kCategorical, kSet});
      if (feature.type != kCategorical && feature.type != kSet)
        return forest.AddAtLeast(feature.place, NAN, true);
      forest.AddContains(feature.place, feature.type == kSet, {}, true);
    } else if (test.Has(node::kInList) || test.Has(node::kInBitmap)) {
      std::vector<int64_t> members = test.Message(node::kInList).Ints(1);
      const std::string_view bits = test.Message(node::kInBitmap).Text(1);
      for (int64_t i = 0; i < 8 * std::ssize(bits); ++i) {
        if ((bits[i / 8] >> (i % 8) & 1) != 0) members.push_back(i);
      }
      const Feature& feature = FeatureAt(index, {kCategorical, kSet});
      forest.AddContains(feature.place, feature.type == kSet, members, if_missing);
    } else {
      Fail<UnsupportedError>("a node of its trees has a condition of an unknown kind");
    }
  }

  void AddOblique(Proto test, Forest& forest) const {
    enum { kAttributes = 1, kWeights, kThreshold, kReplacements };
    const std::vector<int64_t> indices = test.Ints(kAttributes);
    const std::vector<float> weights = test.Floats(kWeights);
    const std::vector<float> replacements = test.Floats(kReplacements);
    if (weights.size() != indices.size()) Damaged("an oblique split lacks weights");
    std::vector<Forest::Term> terms;
    for (size_t i = 0; i < indices.size(); ++i) {
      const Feature& feature = FeatureAt(indices[i], {column::kNumerical});
      terms.push_back(
          {feature.place, weights[i], i < replacements.size() ? replacements[i] : feature.mean});
    }
    forest.AddOblique(terms, test.Float(kThreshold));
  }

  static constexpr int64_t kMostSums = 1 << 16;

  FunctionRef<std::string_view(const std::string&)> read_;
  Proto model_;
  std::vector<Proto> specs_;
  std::vector<Feature> features_;
  Forest::Layout layout_;
  ForestModel result_;
};

}  // namespace

ForestModel ReadForest(FunctionRef<std::string_view(const std::string& name)> read) {
  return Reader(read).Read();
}

}  // namespace vivace::tensorflow
