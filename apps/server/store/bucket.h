#pragma once

#include <memory>
#include <string>

#include "server/store/cloud.h"
#include "server/store/listing.h"

namespace vivace::server {

// A bucket of S3 or Cloud Storage, for one thread. A request that fails in a way that may pass is
// tried three times, and is then a StatusError of kUnavailable.
class Bucket {
 public:
  explicit Bucket(std::unique_ptr<Cloud> cloud)
      : cloud_(std::move(cloud)), client_(cloud_->options()) {}

  // Every page. With `one_level`, what lies deeper is given as folders.
  Listing List(const std::string& prefix, bool one_level);

  // Writes the object, as it was listed, to a file. Its size must agree, and so must its CRC32C or
  // MD5, where the store gives one.
  void Download(const StoredObject& object, const std::string& path);

 private:
  void Retrying(FunctionRef<void()> attempt);
  void CheckStatus(const HttpReply& reply, const std::string& key);

  std::unique_ptr<Cloud> cloud_;
  HttpClient client_;
};

}  // namespace vivace::server
