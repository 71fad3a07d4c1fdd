#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

#include "base/function_ref.h"
#include "base/precision.h"
#include "graph/module.h"

namespace vivace {

// A large constant in the form that a kernel reads.
struct Packing {
  std::shared_ptr<const void> data;
  // Optional. Writes the constant's float32 elements as they were given to be packed.
  std::function<void(float*)> unpack;
};

// The weights of one snapshot of a model, and what kernels have packed them into. Steps that pack
// the same constant share the result, across loops and signatures too.
class Packings {
 public:
  // Makes the packing of a tensor. If that is `spent`, nothing will read it afterwards.
  using Pack = FunctionRef<Packing(const Tensor& tensor, bool spent)>;

  Packings(Source source, int threads);

  const Source& source() const { return source_; }
  Precision precision() const { return precision_; }
  int threads() const { return threads_; }

  // Until this is called, a packing takes the place of a weight that it was made straight from, so
  // that the weight is held once. From then on the source stays as it is, and threads may share it.
  void Freeze() { frozen_ = true; }

  // `form` tells apart the packings of one constant.
  std::shared_ptr<const void> Get(Value constant, const std::string& form, Pack pack);

 private:
  Source::Part* ReplaceablePart(Value constant);

  Source source_;
  Precision precision_;
  int threads_;
  bool frozen_ = false;
  std::mutex mutex_;
  std::unordered_map<std::string, std::shared_ptr<const void>> made_;
};

}  // namespace vivace
