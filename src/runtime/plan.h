#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "graph/graph.h"

namespace vivace {

// When each node of a graph is dealt with, and where each value lives. It depends on neither the
// weights nor the shapes of a call. The graph must outlive it.
struct Plan {
  // Where a value lives.
  struct Place {
    enum Kind : uint8_t {
      kInput,     // In the caller's memory.
      kConstant,  // In the program.
      kBound,     // In the binding: a few numbers that follow from shapes and constants.
      kPlanned,   // In a slot of the arena, sized when shapes are bound.
      kLate,      // In a buffer that is sized in mid-run, as its shape depends on data.
    };

    Value value;
    Kind kind;
    int root;          // The place whose memory it is: its own, unless it is a view.
    size_t where = 0;  // For a root: its offset in the binding, or its slot, or its buffer.
  };

  struct Step {
    const Node* node;
    Place::Kind kind;         // That of its outputs: kBound, kPlanned or kLate.
    std::vector<int> inputs;  // Places, or -1 for one that is left out.
    std::vector<int> outputs;
    bool in_place = false;  // Whether it may write over input 0, if the output turns out to fit.
    std::vector<Plan> subplans;
  };

  // The first `writable_inputs` inputs may be written over, as a loop's carried values may.
  explicit Plan(const Graph& graph, int writable_inputs = 0);

  std::vector<Place> places;  // The graph's inputs come first.
  int input_count = 0;
  std::vector<int> outputs;
  std::vector<Step> steps;  // Every node that is not constant.

  std::vector<int> running;      // The steps that have anything to do in a call.
  std::vector<int> input_views;  // The planned places that are views of inputs.

  // For each input: -1, or the buffer in which it is updated to become an output. Nothing else uses
  // that buffer, so if the caller passes the output back, it is updated where it lies.
  std::vector<int> carrying_buffers;

  size_t bound_bytes = 0;
  size_t slot_count = 0;
  size_t buffer_count = 0;
};

// Gives the plan's planned and late places their slots and buffers, so that those alive at once
// never share one, and marks the steps that may work in place.
void AssignMemory(Plan& plan, int writable_inputs);

}  // namespace vivace
