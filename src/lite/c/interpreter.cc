// The interpreter and its tensors.

#include <algorithm>

#include "lite/c/handles.h"

namespace {

int32_t At(const std::vector<int>& tensors, int32_t position) {
  return static_cast<size_t>(position) < tensors.size() ? tensors[position] : -1;
}

bool CanCopy(const TfLiteTensor* tensor, const void* buffer, size_t size) {
  return tensor != nullptr && tensor->bytes == size &&
         ((tensor->data.raw != nullptr && buffer != nullptr) || size == 0);
}

}  // namespace

TfLiteStatus TfLiteInterpreter::Resize(int subgraph, int tensor, const int* dims, int rank,
                                       bool strict) const {
  return options.reporter.Guard([&] {
    if (rank < 0 || (rank > 0 && dims == nullptr)) throw vivace::InputError("a shape has no sizes");
    core->Resize(subgraph, tensor, {dims, dims + rank}, strict);
  });
}

TfLiteStatus TfLiteInterpreter::Allocate(int subgraph) const {
  return options.reporter.Guard([&] { core->Allocate(subgraph); });
}

TfLiteStatus TfLiteInterpreter::Invoke(int subgraph) const {
  cancelled.store(false, std::memory_order_relaxed);
  const TfLiteStatus status = options.reporter.Guard([&] { core->Invoke(subgraph); });
  return cancelled.load(std::memory_order_relaxed) ? kTfLiteCancelled : status;
}

TfLiteInterpreter* TfLiteInterpreterCreate(const TfLiteModel* model,
                                           const TfLiteInterpreterOptions* options) {
  using vivace::lite::Interpreter;
  if (model == nullptr) return nullptr;
  const TfLiteInterpreterOptions chosen =
      options != nullptr ? *options : TfLiteInterpreterOptions();
  TfLiteInterpreter* interpreter = nullptr;
  chosen.reporter.Guard([&] {
    const Interpreter::Options settings = {std::max(chosen.threads, chosen.delegate_threads)};
    interpreter =
        new TfLiteInterpreter{std::make_unique<Interpreter>(model->file, settings), chosen};
  });
  return interpreter;
}

TfLiteInterpreter* TfLiteInterpreterCreateWithSelectedOps(const TfLiteModel* model,
                                                          const TfLiteInterpreterOptions* options) {
  return TfLiteInterpreterCreate(model, options);
}

void TfLiteInterpreterDelete(TfLiteInterpreter* interpreter) { delete interpreter; }

int32_t TfLiteInterpreterGetInputTensorCount(const TfLiteInterpreter* interpreter) {
  if (interpreter == nullptr) return 0;
  return static_cast<int32_t>(interpreter->main().inputs.size());
}

int32_t TfLiteInterpreterGetOutputTensorCount(const TfLiteInterpreter* interpreter) {
  if (interpreter == nullptr) return 0;
  return static_cast<int32_t>(interpreter->main().outputs.size());
}

int32_t TfLiteInterpreterGetVariableTensorCount(const TfLiteInterpreter* interpreter) {
  if (interpreter == nullptr) return 0;
  return static_cast<int32_t>(interpreter->core->variables().size());
}

const int* TfLiteInterpreterInputTensorIndices(const TfLiteInterpreter* interpreter) {
  if (interpreter == nullptr) return nullptr;
  return interpreter->main().inputs.data();
}

const int* TfLiteInterpreterOutputTensorIndices(const TfLiteInterpreter* interpreter) {
  if (interpreter == nullptr) return nullptr;
  return interpreter->main().outputs.data();
}

int32_t TfLiteInterpreterGetInputTensorIndex(const TfLiteInterpreter* interpreter,
                                             int32_t position) {
  if (interpreter == nullptr) return -1;
  return At(interpreter->main().inputs, position);
}

int32_t TfLiteInterpreterGetOutputTensorIndex(const TfLiteInterpreter* interpreter,
                                              int32_t position) {
  if (interpreter == nullptr) return -1;
  return At(interpreter->main().outputs, position);
}

TfLiteTensor* TfLiteInterpreterGetTensor(const TfLiteInterpreter* interpreter, int index) {
  if (interpreter == nullptr) return nullptr;
  return interpreter->core->Find(0, index);
}

TfLiteTensor* TfLiteInterpreterGetInputTensor(const TfLiteInterpreter* interpreter,
                                              int32_t position) {
  if (interpreter == nullptr) return nullptr;
  return interpreter->core->Find(0, At(interpreter->main().inputs, position));
}

const TfLiteTensor* TfLiteInterpreterGetOutputTensor(const TfLiteInterpreter* interpreter,
                                                     int32_t position) {
  if (interpreter == nullptr) return nullptr;
  return interpreter->core->Find(0, At(interpreter->main().outputs, position));
}

TfLiteTensor* TfLiteInterpreterGetVariableTensor(const TfLiteInterpreter* interpreter,
                                                 int32_t position) {
  if (interpreter == nullptr) return nullptr;
  return interpreter->core->Find(0, At(interpreter->core->variables(), position));
}

TfLiteStatus TfLiteInterpreterResizeInputTensor(TfLiteInterpreter* interpreter, int32_t position,
                                                const int* dims, int32_t rank) {
  if (interpreter == nullptr) return kTfLiteError;
  return interpreter->Resize(0, At(interpreter->main().inputs, position), dims, rank, false);
}

TfLiteStatus TfLiteInterpreterSetCustomAllocationForTensor(TfLiteInterpreter* interpreter,
                                                           int index,
                                                           const TfLiteCustomAllocation* allocation,
                                                           int64_t flags) {
  if (interpreter == nullptr) return kTfLiteError;
  constexpr int64_t kSkipAlignmentCheck = 1;
  return interpreter->options.reporter.Guard([&] {
    if (allocation == nullptr ||
        ((flags & kSkipAlignmentCheck) == 0 &&
         reinterpret_cast<uintptr_t>(allocation->data) % vivace::kAlignment != 0)) {
      throw vivace::InputError("a custom allocation must be aligned to 64 bytes");
    }
    interpreter->core->UseMemory(index, *allocation);
  });
}

TfLiteStatus TfLiteInterpreterAllocateTensors(TfLiteInterpreter* interpreter) {
  if (interpreter == nullptr) return kTfLiteError;
  return interpreter->Allocate(0);
}

TfLiteStatus TfLiteInterpreterInvoke(TfLiteInterpreter* interpreter) {
  if (interpreter == nullptr) return kTfLiteError;
  return interpreter->Invoke(0);
}

TfLiteStatus TfLiteInterpreterCancel(const TfLiteInterpreter* interpreter) {
  if (interpreter == nullptr || !interpreter->options.cancellable) return kTfLiteError;
  interpreter->cancelled.store(true, std::memory_order_relaxed);
  return kTfLiteOk;
}

TfLiteStatus TfLiteInterpreterResetVariableTensors(TfLiteInterpreter* interpreter) {
  if (interpreter == nullptr) return kTfLiteError;
  return interpreter->options.reporter.Guard([&] { interpreter->core->ResetVariableTensors(); });
}

TfLiteType TfLiteTensorType(const TfLiteTensor* tensor) {
  return tensor != nullptr ? tensor->type : kTfLiteNoType;
}
size_t TfLiteTensorByteSize(const TfLiteTensor* tensor) {
  return tensor != nullptr ? tensor->bytes : 0;
}
void* TfLiteTensorData(const TfLiteTensor* tensor) {
  return tensor != nullptr ? tensor->data.data : nullptr;
}
const char* TfLiteTensorName(const TfLiteTensor* tensor) {
  return tensor != nullptr ? tensor->name : nullptr;
}

int32_t TfLiteTensorNumDims(const TfLiteTensor* tensor) {
  return tensor != nullptr && tensor->dims != nullptr ? tensor->dims->size : -1;
}

int32_t TfLiteTensorDim(const TfLiteTensor* tensor, int32_t axis) {
  return axis >= 0 && axis < TfLiteTensorNumDims(tensor) ? tensor->dims->data[axis] : -1;
}

TfLiteQuantizationParams TfLiteTensorQuantizationParams(const TfLiteTensor* tensor) {
  return tensor != nullptr ? tensor->params : TfLiteQuantizationParams{};
}

TfLiteStatus TfLiteTensorCopyFromBuffer(TfLiteTensor* tensor, const void* data, size_t size) {
  if (!CanCopy(tensor, data, size) || tensor->allocation_type == kTfLiteMmapRo) return kTfLiteError;
  vivace::CopyBytes(data, size, tensor->data.raw);
  return kTfLiteOk;
}

TfLiteStatus TfLiteTensorCopyToBuffer(const TfLiteTensor* tensor, void* data, size_t size) {
  if (!CanCopy(tensor, data, size)) return kTfLiteError;
  vivace::CopyBytes(tensor->data.raw, size, data);
  return kTfLiteOk;
}
