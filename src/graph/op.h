#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "graph/dim.h"

namespace vivace {

class Frame;
template <typename T>
class OpOf;
struct Node;

// What an op's shape rule sees. The same rule runs at load, on dims that may be symbols, and at
// each change of input shapes, on numbers. It must reject, with InputError, every combination of
// shapes that the op's loop or kernels could not safely run on.
class Inference {
 public:
  virtual int input_count() const = 0;
  virtual bool has_input(int input) const = 0;  // False for an optional input left out.
  virtual bool ranked(int input) const = 0;

  // If the rank is not known yet, the rule is abandoned, and outputs not yet set stay unranked.
  virtual Dims dims(int input) const = 0;
  // The elements of an integer scalar or vector, as far as they are known. A shape rule may ask
  // only for those in OpTraits::shape_inputs. If their number is not known, it is abandoned.
  virtual Dims contents(int input) const = 0;

  virtual void Set(int output, const Dims& dims) = 0;

  // dims(input), having checked its rank. `role` names the input in the error.
  Dims Ranked(int input, int rank, std::string_view role) const;
  // Checks that an input has these dims, unless it is left out, and returns what is known of both.
  Dims Expect(int input, const Dims& expected, std::string_view role) const;

 protected:
  ~Inference() = default;
};

struct OpTraits {
  std::string_view name;
  // A bit for each input whose contents the shape rule reads.
  uint32_t shape_inputs = 0;
  // Output shapes depend on the data. The rule sets what it can, leaving the rest Dim(), and
  // Evaluate calls Frame::Allocate for each output.
  bool sized_by_data = false;
  // The output is input 0 under another shape. The op has no Evaluate, and costs nothing to run.
  bool is_view = false;
  // The output may be given the memory of input 0, when nothing else needs that any more. The op
  // minds Frame::log.
  bool updates_input = false;
  // The op reads the shape of its input, and none of its elements.
  bool reads_shape_only = false;
  // The op touches state or checks something, so it is never folded, merged, moved or dropped.
  bool has_effects = false;
  // Its only effect is to give another result each time, so it may be dropped.
  bool is_random = false;
};

// An operation with its attributes. Immutable, and shared between threads.
//
// An op is written as a plain struct of attributes, which OpOf adapts to this interface:
//
//   static constexpr OpTraits kTraits = {.name = "Softmax"};
//   void Infer(Inference&) const;            The shape rule.
//   void Evaluate(Frame&) const;             The reference loop. Not for views.
//   std::string Attributes() const;          Unless the struct is empty.
//   Dims Contents(const Inference&) const;   Optional.
//   bool KeepsRowsApart(const Node&) const;  Optional.
//
// Dtypes are the business of the op's builder function, which checks them and names the result's.
class Op {
 public:
  explicit Op(const OpTraits& traits) : traits_(traits) {}
  virtual ~Op() = default;

  const OpTraits& traits() const { return traits_; }
  std::string_view name() const { return traits_.name; }
  // The attributes if this is a T, else null.
  template <typename T>
  const T* As() const {
    return &traits_ == &T::kTraits ? &static_cast<const OpOf<T>&>(*this).get() : nullptr;
  }

  // Every attribute: two ops with the same name and attributes are taken to compute the same.
  virtual std::string Attributes() const = 0;
  virtual void Infer(Inference& shapes) const = 0;
  // Allocates nothing but through the frame.
  virtual void Evaluate(Frame& frame) const = 0;
  // What is known at load of the elements of the output, when that is a small integer scalar or
  // vector. This is how a size keeps its symbol on the way from a Shape op to a Reshape.
  virtual std::optional<Dims> Contents(const Inference& shapes) const = 0;
  // Given that each output has the batch on axis 0, and each input either has it there or does not
  // depend on it at all: whether each row of the outputs depends on that row of the inputs alone.
  virtual bool KeepsRowsApart(const Node& node) const = 0;

 private:
  const OpTraits& traits_;
};

template <typename T>
class OpOf final : public Op {
 public:
  explicit OpOf(T op) : Op(T::kTraits), op_(std::move(op)) {}

  const T& get() const { return op_; }

  std::string Attributes() const override {
    if constexpr (std::is_empty_v<T>) {
      return {};
    } else {
      return op_.Attributes();
    }
  }
  void Infer(Inference& shapes) const override { op_.Infer(shapes); }
  void Evaluate([[maybe_unused]] Frame& frame) const override {
    if constexpr (!T::kTraits.is_view) op_.Evaluate(frame);
  }
  std::optional<Dims> Contents(const Inference& shapes) const override {
    if constexpr (requires { op_.Contents(shapes); }) return op_.Contents(shapes);
    return std::nullopt;
  }
  bool KeepsRowsApart(const Node& node) const override {
    if constexpr (requires { op_.KeepsRowsApart(node); }) return op_.KeepsRowsApart(node);
    return false;
  }

 private:
  T op_;
};

}  // namespace vivace
