#pragma once

#include <memory>
#include <span>
#include <vector>

#include "bindings.h"
#include "runtime/stream.h"

namespace vivace::python {

// The caller's `timeout` and `cancel`. Each is null if it is left out.
struct Stop {
  nb::handle timeout;
  nb::handle cancel;
};

// The calls of vivace.Model and vivace.Session. All are made with the GIL held.
class Runner {
 public:
  Runner(std::shared_ptr<Engine> engine, bool own_stream);

  // `self` is the Python object, whose `_arrange` method deals with all but plain arrays.
  enum Form { kNested, kByName };
  nb::object Predict(nb::handle self, nb::handle x, int64_t batch_size, const Stop& stop,
                     Form form = kNested);
  nb::object Run(nb::handle self, nb::handle inputs, int signature, const Stop& stop);
  void ResetStates();

  const Engine& engine() const { return *engine_; }

 private:
  class Arguments;
  class Turn;

  // The names of a signature's inputs and outputs as Python strings, and what is known of its cost.
  struct Entry {
    std::vector<nb::object> input_names;
    std::vector<nb::object> output_names;
    bool loops = false;  // If so, the size of its inputs says nothing of how long it takes.
    int64_t quick_elements = -1;  // Inputs this large have been seen to take a few microseconds.
  };

  template <typename T>
  nb::object ToDict(int signature, const T* tensors) const;
  std::span<const TensorView> RunWhole(Stream& stream, int signature,
                                       std::span<const TensorView> inputs, const Stop& stop);

  std::shared_ptr<Engine> engine_;
  std::unique_ptr<Stream> own_stream_;
  uint64_t user_ = 0;  // The ThreadNumber of the call that is using own_stream_.
  std::vector<Entry> entries_;
};

}  // namespace vivace::python
