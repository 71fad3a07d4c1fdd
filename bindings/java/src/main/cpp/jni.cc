// The methods of Native.java, over the C interface.

#include <jni.h>

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "wire.h"

namespace vivace::java {
namespace {

// Unwinds to the JNI function, with a Java exception pending.
struct Thrown {};

jbyteArray ToBytes(JNIEnv* env, const void* data, size_t size) {
  jbyteArray array = env->NewByteArray(size > INT32_MAX ? INT32_MAX : static_cast<jsize>(size));
  if (array == nullptr) throw Thrown();
  env->SetByteArrayRegion(array, 0, static_cast<jsize>(size), static_cast<const jbyte*>(data));
  return array;
}

std::string FromBytes(JNIEnv* env, jbyteArray array) {
  std::string bytes(env->GetArrayLength(array), '\0');
  env->GetByteArrayRegion(array, 0, static_cast<jsize>(bytes.size()),
                          reinterpret_cast<jbyte*>(bytes.data()));
  return bytes;
}

// One call from Java.
struct Call {
  JNIEnv* env;
  jclass native;

  // Text goes as bytes, since JNI's own strings are not quite UTF-8.
  jbyteArray Text(const char* text) const { return ToBytes(env, text, std::strlen(text)); }

  void Check(vivace_status status) const {
    if (status == VIVACE_OK) return;
    if (env->ExceptionCheck() != 0) throw Thrown();
    jbyteArray message = Text(vivace_last_error());
    env->CallStaticVoidMethod(native, env->GetStaticMethodID(native, "fail", "(I[B)V"), status,
                              message);
    throw Thrown();
  }

  template <typename F>
  auto Guard(const F& body) const noexcept -> decltype(body()) {
    try {
      return body();
    } catch (const std::bad_alloc&) {
      env->ThrowNew(env->FindClass("java/lang/OutOfMemoryError"), "native memory");
    } catch (const Thrown&) {  // NOLINT(bugprone-empty-catch)
    }
    return decltype(body())();
  }

  // Writes the result to the buffer, and frees it. If it does not fit, returns it instead, with the
  // size that it needs in the buffer's first word.
  jlong Deliver(vivace_result* result, jobject buffer) const {
    auto* start = static_cast<int64_t*>(env->GetDirectBufferAddress(buffer));
    Writer writer(start, env->GetDirectBufferCapacity(buffer));
    for (size_t i = 0; i < vivace_result_count(result); ++i) {
      vivace_tensor tensor = VIVACE_INIT(vivace_tensor);
      vivace_result_tensor(result, i, &tensor);
      writer.Tensor(tensor);
    }
    if (!writer.fits()) {
      *start = writer.byte_size();
      return reinterpret_cast<jlong>(result);
    }
    vivace_result_free(result);
    return 0;
  }
};

// Stops a call after a timeout, or once its thread is interrupted. A timeout of 0 watches nothing.
class CallWatch {
 public:
  CallWatch(Call call, double timeout)
      : call_(call), watch_{sizeof(vivace_watch), timeout, IsInterrupted, &call_} {}

  const vivace_watch* get() const { return watch_.timeout != 0 ? &watch_ : nullptr; }

 private:
  static int32_t IsInterrupted(void* context) {
    const auto [env, native] = *static_cast<Call*>(context);
    const jboolean interrupted =
        env->CallStaticBooleanMethod(native, env->GetStaticMethodID(native, "interrupted", "()Z"));
    return env->ExceptionCheck() | interrupted;
  }

  Call call_;
  vivace_watch watch_;
};

template <typename T>
T* As(jlong handle) {
  return reinterpret_cast<T*>(handle);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

#define VIVACE_JNI(type, name, ...)                                                           \
  extern "C" JNIEXPORT type JNICALL Java_dev_vivace_Native_##name(JNIEnv* env, jclass native, \
                                                                  __VA_ARGS__)
#define VIVACE_CALL(...)        \
  const Call call{env, native}; \
  return call.Guard([&] { __VA_ARGS__; })

VIVACE_JNI(jlong, address, jobject buffer) {
  VIVACE_CALL(return reinterpret_cast<jlong>(env->GetDirectBufferAddress(buffer)));
}

VIVACE_JNI(jlong, limit, jint ordinal, jlong value) {
  const Call call{env, native};
  return call.Guard([&] {
    vivace_limits limits = VIVACE_INIT(vivace_limits);
    int64_t* const fields[] = {&limits.max_memory, &limits.max_unpacked, &limits.max_iterations,
                               &limits.max_nesting, &limits.max_nodes};
    *fields[ordinal] = value;
    if (value != 0) call.Check(vivace_set_limits(&limits));
    call.Check(vivace_get_limits(&limits));
    return *fields[ordinal];
  });
}

VIVACE_JNI(jlong, load, jbyteArray source, jboolean is_path, jint threads, jbyteArray weights,
           jobjectArray outputs, jbyteArray precision, jboolean seeded, jlong seed,
           jobjectArray inputs) {
  const Call call{env, native};
  return call.Guard([&] {
    const std::string precision_name = FromBytes(env, precision);
    const std::string bytes = FromBytes(env, source);
    const std::string weights_path = FromBytes(env, weights);
    std::deque<std::string> names;
    const auto pointers_to = [&](jobjectArray array) {
      std::vector<const char*> pointers;
      for (jsize i = 0; i < env->GetArrayLength(array); ++i) {
        auto* name = static_cast<jbyteArray>(env->GetObjectArrayElement(array, i));
        pointers.push_back(names.emplace_back(FromBytes(env, name)).c_str());
      }
      return pointers;
    };
    const std::vector<const char*> fetched = pointers_to(outputs);
    const std::vector<const char*> fed = pointers_to(inputs);
    const auto seed_bits = static_cast<uint64_t>(seed);
    const vivace_load_options options = {.struct_size = sizeof(options),
                                         .threads = threads,
                                         .output_count = static_cast<int32_t>(fetched.size()),
                                         .outputs = fetched.data(),
                                         .weights = weights_path.c_str(),
                                         .precision = precision_name.c_str(),
                                         .seed = seeded != 0 ? &seed_bits : nullptr,
                                         .inputs = fed.data(),
                                         .input_count = std::ssize(fed)};
    vivace_model* model = nullptr;
    call.Check(is_path != 0
                   ? vivace_model_load(bytes.c_str(), &options, &model)
                   : vivace_model_load_bytes(bytes.data(), bytes.size(), &options, &model));
    return reinterpret_cast<jlong>(model);
  });
}

VIVACE_JNI(void, freeModel, jlong model) {
  VIVACE_CALL(vivace_model_free(As<vivace_model>(model)));
}

VIVACE_JNI(jint, signatureCount, jlong model) {
  VIVACE_CALL(return vivace_model_signature_count(As<vivace_model>(model)));
}

VIVACE_JNI(jbyteArray, signature, jlong model, jint signature, jintArray counts) {
  const Call call{env, native};
  return call.Guard([&] {
    vivace_signature described = VIVACE_INIT(vivace_signature);
    call.Check(vivace_model_signature(As<vivace_model>(model), signature, &described));
    const jint numbers[] = {described.input_count, described.output_count};
    env->SetIntArrayRegion(counts, 0, 2, numbers);
    return call.Text(described.name);
  });
}

VIVACE_JNI(jbyteArray, spec, jlong model, jint signature, jboolean is_input, jint index,
           jlongArray numbers, jfloatArray scale) {
  const Call call{env, native};
  return call.Guard([&] {
    vivace_spec spec = VIVACE_INIT(vivace_spec);
    const auto describe = is_input != 0 ? vivace_model_input : vivace_model_output;
    call.Check(describe(As<vivace_model>(model), signature, index, &spec));
    const jlong head[] = {spec.dtype, spec.ragged_rank, spec.zero_point, spec.rank};
    env->SetLongArrayRegion(numbers, 0, 4, head);
    env->SetLongArrayRegion(numbers, 4, VIVACE_MAX_RANK, spec.shape);
    env->SetFloatArrayRegion(scale, 0, 1, &spec.scale);
    return call.Text(spec.name);
  });
}

VIVACE_JNI(jlong, run, jlong model, jint signature, jobject buffer, jint count, jdouble timeout) {
  const Call call{env, native};
  return call.Guard([&] {
    const auto* word = static_cast<const int64_t*>(env->GetDirectBufferAddress(buffer));
    std::vector<vivace_tensor> inputs;
    inputs.reserve(count);
    for (int i = 0; i < count; ++i) inputs.push_back(ReadTensor(word));
    vivace_result* result = nullptr;
    const CallWatch watch(call, timeout);
    call.Check(signature < 0
                   ? vivace_model_predict_watched(As<vivace_model>(model), inputs.data(), count,
                                                  watch.get(), &result)
                   : vivace_model_run_watched(As<vivace_model>(model), signature, inputs.data(),
                                              count, watch.get(), &result));
    return call.Deliver(result, buffer);
  });
}

VIVACE_JNI(void, deliver, jlong result, jobject buffer) {
  VIVACE_CALL(buffer != nullptr ? static_cast<void>(call.Deliver(As<vivace_result>(result), buffer))
                                : vivace_result_free(As<vivace_result>(result)));
}

VIVACE_JNI(void, resetModel, jlong model) {
  VIVACE_CALL(call.Check(vivace_model_reset_states(As<vivace_model>(model))));
}

VIVACE_JNI(jbyteArray, serialize, jlong model) {
  const Call call{env, native};
  return call.Guard([&] {
    vivace_result* result = nullptr;
    call.Check(vivace_model_serialize(As<vivace_model>(model), &result));
    const std::unique_ptr<vivace_result, void (*)(vivace_result*)> owner(result,
                                                                         vivace_result_free);
    vivace_tensor bytes = VIVACE_INIT(vivace_tensor);
    call.Check(vivace_result_tensor(result, 0, &bytes));
    return ToBytes(env, bytes.data, bytes.byte_size);
  });
}

VIVACE_JNI(jlong, createSession, jlong model, jint signature) {
  vivace_session* session = nullptr;
  VIVACE_CALL(call.Check(vivace_session_create(As<vivace_model>(model), signature, &session));
              return reinterpret_cast<jlong>(session));
}

VIVACE_JNI(void, freeSession, jlong session) {
  VIVACE_CALL(vivace_session_free(As<vivace_session>(session)));
}

VIVACE_JNI(void, setInput, jlong session, jint index, jobject buffer) {
  const auto* word = static_cast<const int64_t*>(env->GetDirectBufferAddress(buffer));
  const vivace_tensor tensor = ReadTensor(word);
  VIVACE_CALL(call.Check(vivace_session_set_input(As<vivace_session>(session), index, &tensor)));
}

VIVACE_JNI(jlong, runSession, jlong session, jboolean compute, jint outputs, jlong address,
           jint capacity, jdouble timeout) {
  const Call call{env, native};
  return call.Guard([&] {
    const CallWatch watch(call, timeout);
    if (compute != 0)
      call.Check(vivace_session_run_watched(As<vivace_session>(session), watch.get()));
    Writer writer(As<void>(address), capacity);
    for (int i = 0; i < outputs; ++i) {
      vivace_tensor tensor = VIVACE_INIT(vivace_tensor);
      call.Check(vivace_session_output(As<vivace_session>(session), i, &tensor));
      writer.Tensor(tensor);
    }
    return writer.changed_layout() ? writer.byte_size() : 0;
  });
}

VIVACE_JNI(void, resetSession, jlong session) {
  VIVACE_CALL(call.Check(vivace_session_reset_states(As<vivace_session>(session))));
}

VIVACE_JNI(jlong, loadTokenizer, jbyteArray source) {
  vivace_tokenizer* tokenizer = nullptr;
  VIVACE_CALL(const std::string bytes = FromBytes(env, source);
              call.Check(vivace_tokenizer_load_bytes(bytes.data(), bytes.size(), &tokenizer));
              return reinterpret_cast<jlong>(tokenizer));
}

VIVACE_JNI(void, freeTokenizer, jlong tokenizer) {
  VIVACE_CALL(vivace_tokenizer_free(As<vivace_tokenizer>(tokenizer)));
}

VIVACE_JNI(jintArray, encode, jlong tokenizer, jbyteArray utf8) {
  const Call call{env, native};
  return call.Guard([&] {
    const std::string text = FromBytes(env, utf8);
    std::vector<int32_t> ids;
    size_t count = text.size();
    do {
      ids.resize(count);
      call.Check(vivace_tokenizer_encode(As<vivace_tokenizer>(tokenizer), text.data(), text.size(),
                                         ids.data(), ids.size(), &count));
    } while (count > ids.size());
    jintArray array = env->NewIntArray(static_cast<jsize>(count));
    if (array != nullptr) env->SetIntArrayRegion(array, 0, static_cast<jsize>(count), ids.data());
    return array;
  });
}

}  // namespace vivace::java
