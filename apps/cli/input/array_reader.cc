// .npy and .npz files.

#include <algorithm>

#include "base/fail.h"
#include "formats/npy.h"
#include "input/elements.h"
#include "input/reader.h"
#include "subject.h"
#include "wording.h"

namespace vivace::cli {
namespace {

// The examples of one array, read a megabyte at a time.
class ArrayRows {
 public:
  ArrayRows(NpyArray array, const TensorSpec& spec)
      : array_(std::move(array)),
        single_(array_.shape().empty() || IsOneExample(spec, array_.shape().size())) {}

  const NpyArray& array() const { return array_; }
  int64_t count() const { return single_ ? 1 : array_.shape()[0]; }

  // Rows are asked for in order.
  Tensor Row(int64_t row) {
    if (single_) return array_.Read();
    const Shape shape = array_.shape().From(1);
    const int64_t elements = ElementCount(shape);
    if (row >= first_ + piece_.dim(0)) {
      const auto fitting = static_cast<int64_t>((1 << 20) / (1 + elements * array_.item_size()));
      first_ = row;
      piece_ = array_.ReadRows(row, std::clamp<int64_t>(fitting, 1, count() - row));
    }
    const size_t offset = (row - first_) * elements * SizeOf(piece_.dtype());
    return {{piece_.dtype(), shape, piece_.bytes() + offset}, piece_.owner()};
  }

 private:
  NpyArray array_;
  bool single_;
  Tensor piece_;
  int64_t first_ = 0;
};

class ArrayReader final : public Reader {
 public:
  explicit ArrayReader(std::vector<ArrayRows> arrays) : arrays_(std::move(arrays)) {}

  bool Next(std::span<Tensor> examples) override {
    for (const ArrayRows& array : arrays_) {
      if (array.count() == arrays_[0].count()) continue;
      Fail<InputError>("its arrays have {} and {} rows", arrays_[0].count(), array.count());
    }
    if (row_ == arrays_[0].count()) return false;
    for (size_t i = 0; i < arrays_.size(); ++i) examples[i] = arrays_[i].Row(row_);
    ++row_;
    return true;
  }
  bool ReadWhole(std::span<Tensor> arrays) override {
    for (size_t i = 0; i < arrays_.size(); ++i) arrays[i] = arrays_[i].array().Read();
    return true;
  }
  std::string place() const override { return fmt::format("row {}", row_); }
  double progress() const override {
    return static_cast<double>(row_) /
           static_cast<double>(std::max<int64_t>(arrays_[0].count(), 1));
  }

 private:
  std::vector<ArrayRows> arrays_;
  int64_t row_ = 0;
};

}  // namespace

std::unique_ptr<Reader> OpenNpy(const InputFile& file) {
  file.CheckOneInput();
  return std::make_unique<ArrayReader>(
      std::vector{ArrayRows(NpyArray(Blob::OpenFile(file.path)), file.specs[0])});
}

std::unique_ptr<Reader> OpenNpz(const InputFile& file) {
  const std::map<std::string, NpyArray> stored = ReadNpz(Blob::OpenFile(file.path));
  std::vector<ArrayRows> arrays;
  for (const TensorSpec& spec : file.specs) {
    auto found = stored.find(spec.name);
    if (found == stored.end() && stored.size() == file.specs.size()) {
      // numpy.savez numbers the arrays that are given no name.
      found =
          stored.size() == 1 ? stored.begin() : stored.find(fmt::format("arr_{}", arrays.size()));
    }
    if (found == stored.end()) {
      std::vector<std::string> names;
      for (const auto& entry : stored) names.push_back(Quote(entry.first));
      Fail<InputError>("it has no array {}, only: {}", Quote(spec.name), Join(names));
    }
    arrays.emplace_back(found->second, spec);
  }
  return std::make_unique<ArrayReader>(std::move(arrays));
}

}  // namespace vivace::cli
