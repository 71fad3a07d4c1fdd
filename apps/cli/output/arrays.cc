// Whole outputs, which are collected piece by piece and written at the end.

#include "base/fail.h"
#include "formats/npy.h"
#include "output/writers.h"
#include "wording.h"

namespace vivace::cli {
namespace {

class NestedLists final : public Writer {
 public:
  NestedLists(const Signature& signature, std::string path)
      : signature_(signature), path_(std::move(path)), lists_(signature.outputs.size()) {}

  void Add(const Result& result) override {
    for (size_t i = 0; i < lists_.size(); ++i) {
      const Output& output = result.outputs[i];
      List& list = lists_[i];
      list.is_scalar = output.is_scalar() && list.items.size() == 0;
      for (int64_t row = 0; row < output.rows(); ++row) {
        if (list.items.size() > 0) list.items.Append(", ");
        list.items.Append(output.RowJson(row));
      }
    }
  }

  void Finish() override {
    ReplaceFile(path_, [&](ByteSink sink) {
      sink("{");
      for (size_t i = 0; i < lists_.size(); ++i) {
        sink(fmt::format("{}{}: {}", i > 0 ? ", " : "", JsonText(signature_.outputs[i].name).Dump(),
                         lists_[i].is_scalar ? "" : "["));
        lists_[i].items.CopyTo(sink);
        sink(lists_[i].is_scalar ? "" : "]");
      }
      sink("}\n");
    });
  }

 private:
  struct List {
    Spool items;
    bool is_scalar = false;
  };

  const Signature& signature_;
  std::string path_;
  std::vector<List> lists_;
};

class Arrays final : public Writer {
 public:
  Arrays(const Signature& signature, std::string path, bool archive)
      : path_(std::move(path)), archive_(archive) {
    if (!archive && signature.outputs.size() != 1) {
      throw UsageError(
          fmt::format("a .npy file holds one array, but the outputs are {}. Write .npz.",
                      NamesOf(signature.outputs)));
    }
    for (const TensorSpec& spec : signature.outputs) {
      if (spec.ragged_rank > 0) {
        throw UsageError(fmt::format("output {} is ragged. Write JSON.", Quote(spec.name)));
      }
      arrays_.emplace_back(WellFormed(spec.name), NpyWriter());
    }
  }

  void Add(const Result& result) override {
    for (size_t i = 0; i < arrays_.size(); ++i) arrays_[i].second.Append(result.outputs[i].values);
  }

  void Finish() override {
    ReplaceFile(path_, [&](ByteSink sink) {
      archive_ ? WriteNpz(arrays_, sink) : arrays_[0].second.WriteTo(sink);
    });
  }

 private:
  std::string path_;
  bool archive_;
  std::vector<std::pair<std::string, NpyWriter>> arrays_;
};

}  // namespace

std::unique_ptr<Writer> JsonWriter(const Signature& signature, const std::string& path) {
  return std::make_unique<NestedLists>(signature, path);
}

std::unique_ptr<Writer> ArrayWriter(const Signature& signature, const std::string& path,
                                    bool archive) {
  return std::make_unique<Arrays>(signature, path, archive);
}

}  // namespace vivace::cli
