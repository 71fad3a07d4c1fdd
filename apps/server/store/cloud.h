#pragma once

#include <memory>
#include <string>

#include "server/process.h"
#include "server/store/http.h"

namespace vivace::server {

// Where a kind of store has a bucket, and how a request proves who sends it. Both come from the
// environment variables that TensorFlow Serving reads.
class Cloud {
 public:
  virtual ~Cloud() = default;

  virtual HttpOptions options() const { return {}; }
  // `target` is an escaped path and query within the bucket, from its first slash on. Throws a
  // StatusError of kUnavailable if the credentials cannot be had.
  virtual HttpRequest RequestFor(const std::string& target) = 0;
  // Told of each reply that is no success. Returns whether a new request would be different.
  virtual bool LearnFrom(const HttpReply& reply) = 0;
};

std::unique_ptr<Cloud> AmazonS3(std::string bucket);
std::unique_ptr<Cloud> GoogleCloudStorage(std::string bucket);

// Temporary credentials last at least a quarter of an hour, and a metadata service renews them five
// minutes before they end.
inline constexpr std::chrono::minutes kCredentialsLast(4);
// A metadata service is near, or absent.
inline const HttpOptions kMetadataOptions = {
    .connect_ms = 1000, .stall_ms = 2000, .uses_proxy = false};

}  // namespace vivace::server
