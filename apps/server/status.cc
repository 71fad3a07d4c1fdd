#include "server/status.h"

#include <algorithm>
#include <new>

namespace vivace::server {
namespace {

struct Row {
  Code code;
  std::string_view name;
  int http;
};

constexpr Row kRows[] = {
    {Code::kOk, "OK", 200},
    {Code::kCancelled, "CANCELLED", 499},
    {Code::kInvalidArgument, "INVALID_ARGUMENT", 400},
    {Code::kDeadlineExceeded, "DEADLINE_EXCEEDED", 504},
    {Code::kNotFound, "NOT_FOUND", 404},
    {Code::kPermissionDenied, "PERMISSION_DENIED", 403},
    {Code::kResourceExhausted, "RESOURCE_EXHAUSTED", 429},
    {Code::kFailedPrecondition, "FAILED_PRECONDITION", 400},
    {Code::kAborted, "ABORTED", 409},
    {Code::kUnimplemented, "UNIMPLEMENTED", 501},
    {Code::kInternal, "INTERNAL", 500},
    {Code::kUnavailable, "UNAVAILABLE", 503},
    {Code::kDataLoss, "DATA_LOSS", 500},
};

const Row& RowOf(Code code) { return *std::ranges::find(kRows, code, &Row::code); }

}  // namespace

std::string_view NameOf(Code code) { return RowOf(code).name; }

int HttpStatusOf(Code code) { return RowOf(code).http; }

Status CurrentStatus() {
  try {
    throw;
  } catch (const StatusError& error) {
    return {error.code(), error.what()};
  } catch (const InputError& error) {
    return {Code::kInvalidArgument, error.what()};
  } catch (const FormatError& error) {
    return {Code::kInvalidArgument, error.what()};
  } catch (const UnsupportedError& error) {
    return {Code::kUnimplemented, error.what()};
  } catch (const FileError& error) {
    return {Code::kNotFound, error.what()};
  } catch (const LimitError& error) {
    return {Code::kResourceExhausted, error.what()};
  } catch (const DeadlineError& error) {
    return {Code::kDeadlineExceeded, error.what()};
  } catch (const CancelledError& error) {
    return {Code::kCancelled, error.what()};
  } catch (const std::bad_alloc&) {
    return {Code::kResourceExhausted, "The server has not enough memory for this."};
  } catch (const std::exception& error) {
    return {Code::kInternal, error.what()};
  }
}

}  // namespace vivace::server
