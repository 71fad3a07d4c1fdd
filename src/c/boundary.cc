#include "c/boundary.h"

#include <cerrno>

namespace vivace::c {
namespace {

static_assert(VIVACE_MAX_RANK == kMaxRank && VIVACE_STRING == static_cast<int>(DType::kString));

thread_local std::string last_message;
thread_local const char* last_error = "";

vivace_status Record(vivace_status status, const char* message) noexcept {
  try {
    last_error = last_message.assign(message).c_str();
  } catch (const std::bad_alloc&) {
    last_error = "out of memory";
  }
  return status;
}

void ReadStrings(const vivace_tensor& tensor, int64_t count,
                 std::vector<std::string_view>& strings) {
  const std::string_view bytes = BytesAt(tensor.data, tensor.byte_size, "a tensor's data");
  const int64_t* offsets =
      count > 0 ? &Required(tensor.offsets, "a string tensor's offsets") : nullptr;
  strings.clear();
  for (int64_t i = 0; i < count; ++i) {
    if (offsets[i] < 0 || offsets[i] > offsets[i + 1] || offsets[i + 1] > std::ssize(bytes)) {
      Fail<InputError>("string {} runs from byte {} to byte {} of {}", i, offsets[i],
                       offsets[i + 1], bytes.size());
    }
    strings.push_back(bytes.substr(offsets[i], offsets[i + 1] - offsets[i]));
  }
}

}  // namespace

vivace_status RecordFailure() noexcept {
  try {
    throw;
  } catch (const FormatError& error) {
    return Record(VIVACE_FORMAT_ERROR, error.what());
  } catch (const UnsupportedError& error) {
    return Record(VIVACE_UNSUPPORTED_ERROR, error.what());
  } catch (const InputError& error) {
    return Record(VIVACE_INPUT_ERROR, error.what());
  } catch (const FileError& error) {
    return Record(error.code() == ENOENT ? VIVACE_NOT_FOUND_ERROR : VIVACE_FILE_ERROR,
                  error.what());
  } catch (const MemoryLimitError& error) {
    return Record(VIVACE_MEMORY_ERROR, error.what());
  } catch (const LimitError& error) {
    return Record(VIVACE_LIMIT_ERROR, error.what());
  } catch (const DeadlineError& error) {
    return Record(VIVACE_DEADLINE_ERROR, error.what());
  } catch (const CancelledError& error) {
    return Record(VIVACE_CANCELLED_ERROR, error.what());
  } catch (const std::bad_alloc&) {
    return Record(VIVACE_MEMORY_ERROR, "out of memory");
  } catch (const std::exception& error) {
    return Record(VIVACE_INTERNAL_ERROR, error.what());
  }
}

std::string_view BytesAt(const void* bytes, size_t size, std::string_view name) {
  if (size == 0) return "";
  return {&Required(static_cast<const char*>(bytes), name), size};
}

size_t CheckedPlace(int64_t index, size_t count, std::string_view what) {
  if (static_cast<size_t>(index) >= count)
    Fail<InputError>("there is no {} {}: there are {}", what, index, count);
  return index;
}

TensorView ViewOf(const vivace_tensor* tensor, std::vector<std::string_view>& strings) {
  const vivace_tensor given = ReadStruct(tensor, "a tensor");
  if (given.dtype < 0 || given.dtype >= kDTypeCount || given.rank < 0 || given.rank > kMaxRank) {
    Fail<InputError>("a tensor has dtype {} and rank {}", given.dtype, given.rank);
  }
  TensorView view(static_cast<DType>(given.dtype), {given.shape, given.shape + given.rank},
                  given.data);
  if (view.dtype() == DType::kString) {
    ReadStrings(given, view.size(), strings);
    view.set_data(strings.data());
    return view;
  }
  if (BytesAt(given.data, given.byte_size, "a tensor's data").size() < view.byte_size()) {
    Fail<InputError>("{} bytes do not fill a tensor of {} with shape {}", given.byte_size,
                     view.dtype(), view.shape());
  }
  const size_t alignment = view.dtype() == DType::kComplex64 ? sizeof(float) : SizeOf(view.dtype());
  if ((reinterpret_cast<uintptr_t>(given.data) & (alignment - 1)) != 0) {
    Fail<InputError>("a tensor's data is not aligned for {}", view.dtype());
  }
  return view;
}

vivace_tensor Describe(const TensorView& view, JoinedStrings& joined) {
  vivace_tensor tensor = {.dtype = static_cast<int32_t>(view.dtype()),
                          .rank = view.rank(),
                          .data = view.bytes(),
                          .byte_size = view.byte_size()};
  std::copy(view.shape().begin(), view.shape().end(), tensor.shape);
  if (view.dtype() != DType::kString) return tensor;
  joined.bytes.clear();
  joined.offsets.assign(1, 0);
  for (const std::string_view text : view.values<std::string_view>()) {
    joined.offsets.push_back(std::ssize(joined.bytes += text));
  }
  tensor.data = joined.bytes.data();
  tensor.byte_size = joined.bytes.size();
  tensor.offsets = joined.offsets.data();
  return tensor;
}

}  // namespace vivace::c

const char* vivace_last_error() { return vivace::c::last_error; }

const char* vivace_version() { return vivace::Version().data(); }
