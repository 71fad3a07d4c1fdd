#include "server/store/bucket.h"

#include <openssl/evp.h>

#include <algorithm>
#include <fstream>
#include <thread>

#include <fmt/format.h>

#include "base/files.h"
#include "formats/crc32c.h"
#include "server/status.h"
#include "text/split.h"
#include "vivace/watch.h"

namespace vivace::server {
namespace {

constexpr size_t kMostListed = 100'000;

class Checksums {
 public:
  Checksums() { EVP_DigestInit(md5_.get(), EVP_md5()); }

  void Add(std::string_view bytes) {
    EVP_DigestUpdate(md5_.get(), bytes.data(), bytes.size());
    crc_ = Crc32c(bytes, crc_);
  }

  // An ETag is the MD5 of an object that was uploaded in one part, and not encrypted with a key of
  // the user's.
  bool AgreeWith(HttpReply& reply) {
    const std::string& hashes = reply.headers["x-goog-hash"];
    if (hashes.find("crc32c=") != std::string::npos)
      return hashes.find("crc32c=" + Crc()) != std::string::npos;
    const std::string& crc = reply.headers["x-amz-checksum-crc32c"];
    if (crc.ends_with('=')) return crc == Crc();  // That of several parts ends with their count.
    const std::string& etag = reply.headers["etag"];
    const bool is_md5 = etag.size() == 34 && etag.find('-') == std::string::npos &&
                        !reply.headers["x-amz-server-side-encryption"].starts_with("aws:kms");
    unsigned char md5[16] = {};
    return !is_md5 || EVP_DigestFinal(md5_.get(), md5, nullptr) != 1 ||
           etag == fmt::format("\"{:02x}\"", fmt::join(md5, ""));
  }

 private:
  std::string Crc() const {
    const uint32_t big_endian = __builtin_bswap32(crc_);
    unsigned char text[9];
    return {text, text + EVP_EncodeBlock(text, reinterpret_cast<const uint8_t*>(&big_endian), 4)};
  }

  std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> md5_ = {EVP_MD_CTX_new(), EVP_MD_CTX_free};
  uint32_t crc_ = 0;
};

}  // namespace

void Bucket::Retrying(FunctionRef<void()> attempt) {
  for (const int pause_ms : {50, 250}) {
    try {
      return attempt();
    } catch (const StatusError& error) {
      if (error.code() != Code::kUnavailable) throw;
    }
    Watch::Check();
    std::this_thread::sleep_for(std::chrono::milliseconds(pause_ms));
  }
  attempt();
}

// 404 and 412 of an object say that it has changed since it was listed.
void Bucket::CheckStatus(const HttpReply& reply, const std::string& key) {
  if (reply.status == 200) return;
  const bool may_pass =
      cloud_->LearnFrom(reply) || reply.status >= 500 || reply.status == 408 || reply.status == 429;
  Refuse(may_pass ? Code::kUnavailable : Code::kFailedPrecondition,
         "the store answered {} {} for {}", reply.status, Quote(XmlText(reply.body, "/Error/Code")),
         Quote(key));
}

Listing Bucket::List(const std::string& prefix, bool one_level) {
  Listing all;
  size_t pages = 0;
  do {
    // libcurl signs the query as it stands, so it must be sorted.
    const std::string target = fmt::format(
        "/?{}{}list-type=2&prefix={}",
        all.next_page.empty() ? "" : "continuation-token=" + Escaped(all.next_page) + "&",
        one_level ? "delimiter=%2F&" : "", Escaped(prefix));
    Retrying([&] {
      const HttpReply reply = client_.Send(cloud_->RequestFor(target));
      CheckStatus(reply, prefix);
      Listing page = ParseListing(reply.body);
      std::ranges::move(page.objects, std::back_inserter(all.objects));
      std::ranges::move(page.folders, std::back_inserter(all.folders));
      all.next_page = page.next_page;
    });
    if (++pages + all.objects.size() + all.folders.size() > kMostListed)
      Refuse(Code::kResourceExhausted, "{} holds over {} objects", Quote(prefix), kMostListed);
  } while (!all.next_page.empty());
  return all;
}

void Bucket::Download(const StoredObject& object, const std::string& path) {
  std::string target;
  ForEachPiece(object.key, "/", -1, [&](std::string_view part) { target += "/" + Escaped(part); });
  Retrying([&] {
    HttpRequest request = cloud_->RequestFor(target);
    if (!object.etag.empty()) request.headers.push_back("If-Match: " + object.etag);
    if (request.keys) request.headers.emplace_back("x-amz-checksum-mode: ENABLED");
    std::ofstream file(path, std::ios::binary);
    Checksums checksums;
    uint64_t size = 0;
    const auto write = [&](std::string_view bytes) {
      if ((size += bytes.size()) > object.size)
        Refuse(Code::kUnavailable, "{} is longer than it was listed as", Quote(object.key));
      if (!file.write(bytes.data(), std::ssize(bytes))) ThrowFileError(path, errno);
      checksums.Add(bytes);
    };
    HttpReply reply = client_.Send(request, write);
    CheckStatus(reply, object.key);
    if (!file.flush()) ThrowFileError(path, errno);
    if (size != object.size || !checksums.AgreeWith(reply))
      Refuse(Code::kUnavailable, "{} arrived damaged", Quote(object.key));
  });
}

}  // namespace vivace::server
