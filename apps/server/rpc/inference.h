#pragma once

#include "formats/protobuf.h"
#include "server/job.h"
#include "server/message.h"
#include "server/models/catalog.h"

namespace vivace::server {

// Reads and writes ModelSpec messages.
ModelSpec ModelSpecOf(Proto request);       // Which has one as its first field.
ModelSpec ModelSpecOfTasks(Proto request);  // Of a MultiInferenceRequest.
Message SpecMessage(const Servable& servable, std::string_view signature);

// These fill in the method, inputs and encoder of a job that has its servable. They throw
// StatusError and FormatError.
void DecodePredict(Proto request, Job& job, const Options& options);
void DecodeExamples(Proto request, Job& job, const Options& options);  // Classify or Regress.

// Runs the tasks of a MultiInferenceRequest one after another, on this model, and returns the
// response.
std::string RunTasks(Proto request, std::shared_ptr<const Servable> servable,
                     const Options& options);

}  // namespace vivace::server
