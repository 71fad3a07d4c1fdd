// Times vivace and ONNX Runtime from C++, with no Python in the loop. native.py loads this.

#include <dlfcn.h>

#include <chrono>
#include <cstdio>
#include <functional>
#include <stdexcept>
#include <string>

#include "base/memory.h"
#include "vivace/model.h"

namespace {

// Runs the model on one input, and writes its first output.
using Call = std::function<void(const void* input, void* output)>;

// What both engines are told of a call.
struct Request {
  const char* model;
  const char* dtype;
  const int64_t* shape;
  int rank;
  int threads;
  size_t output_bytes;
  const char* library;  // The rest is for ONNX Runtime.
  const char* input_name;
  const char* output_name;

  vivace::TensorView Input() const {
    return {vivace::DTypeNamed(dtype).value(), {shape, shape + rank}, nullptr};
  }
};

Call OpenVivace(const Request& request) {
  const auto session = std::make_shared<vivace::Session>(
      vivace::Model::Load(request.model, {.threads = request.threads}).NewSession());
  return [session, view = request.Input(), size = request.output_bytes](const void* input,
                                                                        void* output) mutable {
    view.set_data(input);
    vivace::CopyBytes(session->Run({view})[0].bytes(), size, output);
  };
}

// ONNX Runtime's wheel has its library but no header. Its C API is a table that only ever grows.
class OrtApi {
 public:
  enum Slot {
    kGetErrorMessage = 2,
    kCreateEnv = 3,
    kCreateSession = 7,
    kRun = 9,
    kCreateSessionOptions = 10,
    kSetIntraOpNumThreads = 24,
    kCreateTensorWithData = 49,
    kGetTensorData = 51,
    kCreateCpuMemoryInfo = 69,
    kReleaseValue = 96,
  };

  explicit OrtApi(const char* library) {
    void* handle = dlopen(library, RTLD_NOW);
    void* entry = handle != nullptr ? dlsym(handle, "OrtGetApiBase") : nullptr;
    if (entry == nullptr) throw std::runtime_error(dlerror());
    constexpr uint32_t kVersion = 16;
    table_ = reinterpret_cast<void** (*)(uint32_t)>(reinterpret_cast<void** (*)()>(entry)()[0])(
        kVersion);
  }

  template <typename Result, typename... Args>
  Result Invoke(Slot slot, Args... args) const {
    return reinterpret_cast<Result (*)(Args...)>(table_[slot])(args...);
  }
  template <typename... Args>
  void Check(Slot slot, Args... args) const {
    if (void* status = Invoke<void*>(slot, args...)) {
      throw std::runtime_error(Invoke<const char*>(kGetErrorMessage, status));
    }
  }
  // Calls a function whose last argument receives its result.
  template <typename... Args>
  void* Make(Slot slot, Args... args) const {
    void* made = nullptr;
    Check(slot, args..., &made);
    return made;
  }

 private:
  void** table_;
};

Call OpenOnnxRuntime(const Request& request) {
  using enum OrtApi::Slot;
  const OrtApi api(request.library);
  constexpr int kLogErrors = 3;
  void* options = api.Make(kCreateSessionOptions);
  api.Check(kSetIntraOpNumThreads, options, request.threads);
  void* session =
      api.Make(kCreateSession, api.Make(kCreateEnv, kLogErrors, "bench"), request.model, options);
  void* memory = api.Make(kCreateCpuMemoryInfo, 0, 0);
  const vivace::TensorView view = request.Input();
  const int type = view.dtype() == vivace::DType::kInt32 ? 6 : 1;
  return [=, input_name = std::string(request.input_name),
          output_name = std::string(request.output_name),
          size = request.output_bytes](const void* input, void* output) {
    void* x = api.Make(kCreateTensorWithData, memory, input, view.byte_size(), view.shape().begin(),
                       static_cast<size_t>(view.rank()), type);
    const char* names[] = {input_name.c_str(), output_name.c_str()};
    void* y = api.Make(kRun, session, nullptr, &names[0], &x, size_t{1}, &names[1], size_t{1});
    vivace::CopyBytes(api.Make(kGetTensorData, y), size, output);
    api.Invoke<void>(kReleaseValue, x);
    api.Invoke<void>(kReleaseValue, y);
  };
}

}  // namespace

// Returns null, having said why, on failure. What it opens stays open until the process ends.
extern "C" VIVACE_API void* bench_open(const Request* request) {
  try {
    return new Call(request->library != nullptr ? OpenOnnxRuntime(*request) : OpenVivace(*request));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return nullptr;
  }
}

// Makes a call for each of `count` inputs, and returns the seconds that they took in all.
extern "C" VIVACE_API double bench_run(void* handle, const void* const* inputs, int64_t count,
                                       void* output) {
  const Call& call = *static_cast<Call*>(handle);
  const auto start = std::chrono::steady_clock::now();
  for (int64_t i = 0; i < count; ++i) call(inputs[i], output);
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}
