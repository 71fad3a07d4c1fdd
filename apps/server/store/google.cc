#include <openssl/evp.h>
#include <openssl/pem.h>

#include "base/blob.h"
#include "base/files.h"
#include "formats/json.h"
#include "server/status.h"
#include "server/store/cloud.h"
#include "text/base64.h"

namespace vivace::server {
namespace {

std::string Base64(std::string_view bytes) {
  TextPool pool;
  TextWriter writer(pool);
  AppendBase64(bytes, false, writer);
  return std::string(writer.Finish());
}

std::string SignedWithRsa(const std::string& text, const std::string& pem) {
  const std::unique_ptr<BIO, int (*)(BIO*)> file(BIO_new_mem_buf(pem.c_str(), -1), BIO_free);
  char no_password[] = "";
  const std::unique_ptr<EVP_PKEY, void (*)(EVP_PKEY*)> key(
      PEM_read_bio_PrivateKey(file.get(), nullptr, nullptr, no_password), EVP_PKEY_free);
  const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> signer(EVP_MD_CTX_new(),
                                                                  EVP_MD_CTX_free);
  size_t size = key ? EVP_PKEY_get_size(key.get()) : 0;
  std::string signature(size, '\0');
  if (!key || EVP_DigestSignInit(signer.get(), nullptr, EVP_sha256(), nullptr, key.get()) != 1 ||
      EVP_DigestSign(signer.get(), reinterpret_cast<unsigned char*>(signature.data()), &size,
                     reinterpret_cast<const unsigned char*>(text.data()), text.size()) != 1) {
    Refuse(Code::kUnavailable, "the service account's private key cannot be read");
  }
  return signature.substr(0, size);
}

// OAuth's request for a token: a service account signs a claim, and a user has a refresh token.
HttpRequest TokenRequest(const Json& account) {
  const std::string url = account["token_uri"].is_string() ? account["token_uri"].AsString()
                                                           : "https://oauth2.googleapis.com/token";
  const auto field = [&](std::string_view name) { return Escaped(account.At(name).AsString()); };
  if (account.Find("refresh_token") != nullptr) {
    return {url,
            {},
            "POST",
            fmt::format("grant_type=refresh_token&client_id={}&client_secret={}&refresh_token={}",
                        field("client_id"), field("client_secret"), field("refresh_token"))};
  }
  if (account.Find("private_key") == nullptr)
    Refuse(Code::kUnavailable, "Google credentials of type {} are not supported",
           account["type"].Excerpt());
  const int64_t now = std::time(nullptr);
  const Json claim(
      Json::Object{{"iss", account.At("client_email")},
                   {"scope", Json("https://www.googleapis.com/auth/devstorage.read_only")},
                   {"aud", Json(url)},
                   {"iat", Json(now)},
                   {"exp", Json(now + 3600)}});
  const std::string text = Base64(R"({"alg":"RS256","typ":"JWT"})") + "." + Base64(claim.Dump());
  return {url,
          {},
          "POST",
          fmt::format("grant_type={}&assertion={}.{}",
                      Escaped("urn:ietf:params:oauth:grant-type:jwt-bearer"), text,
                      Base64(SignedWithRsa(text, account.At("private_key").AsString())))};
}

// In TensorFlow's order. It is empty if there is none: only a public bucket can then be read.
std::string FindToken() {
  if (const auto token = EnvironmentVariable("GOOGLE_AUTH_TOKEN_FOR_TESTING")) return *token;
  const auto token_in = [](const std::string& reply) {
    return Json::Parse(reply).At("access_token").AsString();
  };
  const std::optional<std::string> named = EnvironmentVariable("GOOGLE_APPLICATION_CREDENTIALS");
  const std::string file =
      named.value_or(EnvironmentVariable("CLOUDSDK_CONFIG")
                         .value_or(EnvironmentVariable("HOME").value_or("") + "/.config/gcloud") +
                     "/application_default_credentials.json");
  if (named || IsFile(file))
    return token_in(HttpClient().Fetch(TokenRequest(Json::Parse(Blob::OpenFile(file).ReadAll()))));
  if (EnvironmentVariable("NO_GCE_CHECK")) return "";
  try {
    const std::string url =
        fmt::format("http://{}/computeMetadata/v1/instance/service-accounts/default/token",
                    EnvironmentVariable("GCE_METADATA_HOST").value_or("metadata.google.internal"));
    return token_in(HttpClient(kMetadataOptions).Fetch({url, {"Metadata-Flavor: Google"}}));
  } catch (const StatusError&) {
    return "";
  }
}

class Gcs final : public Cloud {
 public:
  explicit Gcs(std::string bucket) : bucket_(std::move(bucket)) {}

  HttpRequest RequestFor(const std::string& target) override {
    if (Clock::now() >= renewal_) {
      token_ = FindToken();
      renewal_ = Clock::now() + kCredentialsLast;
    }
    const std::string endpoint =
        EnvironmentVariable("STORAGE_EMULATOR_HOST").value_or("https://storage.googleapis.com");
    HttpRequest request = {endpoint + "/" + Escaped(bucket_) + target};
    if (!token_.empty()) request.headers = {"Authorization: Bearer " + token_};
    return request;
  }

  bool LearnFrom(const HttpReply& reply) override {
    if (reply.status == 401 || reply.status == 403) renewal_ = {};
    return false;
  }

 private:
  std::string bucket_;
  std::string token_;
  Clock::time_point renewal_;
};

}  // namespace

std::unique_ptr<Cloud> GoogleCloudStorage(std::string bucket) {
  return std::make_unique<Gcs>(std::move(bucket));
}

}  // namespace vivace::server
