#include <algorithm>
#include <boost/property_tree/ini_parser.hpp>
#include <sstream>

#include "base/blob.h"
#include "base/files.h"
#include "formats/json.h"
#include "server/status.h"
#include "server/store/cloud.h"
#include "server/store/listing.h"
#include "text/split.h"

namespace vivace::server {
namespace {

struct Credentials {
  std::optional<AwsKeys> keys;  // Without them, only a public bucket can be read.
  std::string token = {};
};

std::string Setting(const char* name, const std::string& otherwise = "") {
  return EnvironmentVariable(name).value_or(otherwise);
}

std::string TokenIn(const std::string& path) {
  return std::string(StripWhitespace(Blob::OpenFile(path).ReadAll()));
}

// A section of one of the files that the AWS command line keeps. It is empty if there is none.
boost::property_tree::ptree Section(const char* variable, const char* file,
                                    const std::string& name) {
  std::istringstream text(
      ReadSystemFile(Setting(variable, Setting("HOME") + "/.aws/" + file)).value_or(""));
  boost::property_tree::ptree sections;
  read_ini(text, sections);
  return sections.get_child({name, '\n'}, {});
}

std::string FirstRegion() {
  for (const char* name : {"AWS_REGION", "S3_REGION", "AWS_DEFAULT_REGION"}) {
    if (const std::optional<std::string> region = EnvironmentVariable(name)) return *region;
  }
  return "us-east-1";
}

Credentials OfRole(const std::string& reply) {
  const Json role = Json::Parse(reply);
  return {AwsKeys{role.At("AccessKeyId").AsString(), role.At("SecretAccessKey").AsString()},
          role.At("Token").AsString()};
}

Credentials OfWebIdentity(const std::string& token_file) {
  const std::string reply = HttpClient().Fetch(
      {.url = Setting("AWS_ENDPOINT_URL_STS",
                      fmt::format("https://sts.{}.amazonaws.com", FirstRegion())),
       .method = "POST",
       .form = fmt::format("Action=AssumeRoleWithWebIdentity&Version=2011-06-15&RoleArn={}"
                           "&RoleSessionName={}&WebIdentityToken={}",
                           Escaped(Setting("AWS_ROLE_ARN")),
                           Escaped(Setting("AWS_ROLE_SESSION_NAME", "vivace")),
                           Escaped(TokenIn(token_file)))});
  return {AwsKeys{XmlText(reply, "/*/*/Credentials/AccessKeyId"),
                  XmlText(reply, "/*/*/Credentials/SecretAccessKey")},
          XmlText(reply, "/*/*/Credentials/SessionToken")};
}

Credentials OfContainer(const std::string& url) {
  HttpRequest request = {url};
  const auto file = EnvironmentVariable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
  const std::string token = file ? TokenIn(*file) : Setting("AWS_CONTAINER_AUTHORIZATION_TOKEN");
  if (!token.empty()) request.headers = {"Authorization: " + token};
  return OfRole(HttpClient(kMetadataOptions).Fetch(request));
}

Credentials OfInstance() try {
  HttpClient client(kMetadataOptions);
  const std::string root = Setting("AWS_EC2_METADATA_SERVICE_ENDPOINT", "http://169.254.169.254");
  const std::string token = client.Fetch(
      {root + "/latest/api/token", {"X-aws-ec2-metadata-token-ttl-seconds: 60"}, "PUT"});
  HttpRequest request = {root + "/latest/meta-data/iam/security-credentials/",
                         {"X-aws-ec2-metadata-token: " + token}};
  request.url += Escaped(StripWhitespace(client.Fetch(request)));
  return OfRole(client.Fetch(request));
} catch (const StatusError&) {
  return {};
}

// In the order of the AWS SDKs.
Credentials FindCredentials() {
  if (const auto id = EnvironmentVariable("AWS_ACCESS_KEY_ID"))
    return {AwsKeys{*id, Setting("AWS_SECRET_ACCESS_KEY")}, Setting("AWS_SESSION_TOKEN")};
  const auto profile =
      Section("AWS_SHARED_CREDENTIALS_FILE", "credentials", Setting("AWS_PROFILE", "default"));
  if (const std::string id = profile.get("aws_access_key_id", ""); !id.empty())
    return {AwsKeys{id, profile.get("aws_secret_access_key", "")},
            profile.get("aws_session_token", "")};
  if (const auto file = EnvironmentVariable("AWS_WEB_IDENTITY_TOKEN_FILE"))
    return OfWebIdentity(*file);
  if (const auto path = EnvironmentVariable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"))
    return OfContainer("http://169.254.170.2" + *path);
  if (const auto url = EnvironmentVariable("AWS_CONTAINER_CREDENTIALS_FULL_URI"))
    return OfContainer(*url);
  return Setting("AWS_EC2_METADATA_DISABLED") == "true" ? Credentials() : OfInstance();
}

class S3 final : public Cloud {
 public:
  explicit S3(std::string bucket) : bucket_(std::move(bucket)) {}

  HttpOptions options() const override {
    HttpOptions options = {.verifies = Setting("S3_VERIFY_SSL") != "0",
                           .ca_file = EnvironmentVariable("S3_CA_FILE"),
                           .ca_path = EnvironmentVariable("S3_CA_PATH")};
    if (const auto ms = EnvironmentVariable("S3_CONNECT_TIMEOUT_MSEC"))
      options.connect_ms = std::stoll(*ms);
    if (const auto ms = EnvironmentVariable("S3_REQUEST_TIMEOUT_MSEC"))
      options.stall_ms = std::stoll(*ms);
    return options;
  }

  HttpRequest RequestFor(const std::string& target) override {
    if (Clock::now() >= renewal_) {
      credentials_ = FindCredentials();
      renewal_ = Clock::now() + kCredentialsLast;
    }
    std::string endpoint = Setting("S3_ENDPOINT", Setting("AWS_ENDPOINT_URL"));
    if (endpoint.empty()) endpoint = fmt::format("s3.{}.amazonaws.com", region_);
    if (endpoint.find("://") == std::string::npos)
      endpoint = (Setting("S3_USE_HTTPS") == "0" ? "http://" : "https://") + endpoint;
    if (endpoint.ends_with('/')) endpoint.pop_back();
    HttpRequest request = {.url = endpoint + "/" + Escaped(bucket_) + target,
                           .headers = {std::string(kEmptyBody)},
                           .keys = credentials_.keys,
                           .region = region_};
    if (!credentials_.token.empty())
      request.headers.push_back("x-amz-security-token: " + credentials_.token);
    return request;
  }

  bool LearnFrom(const HttpReply& reply) override {
    if (reply.status == 400 || reply.status == 403) renewal_ = {};
    const auto region = reply.headers.find("x-amz-bucket-region");
    if (region == reply.headers.end() || region->second == region_) return false;
    const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-'; };
    if (!std::ranges::all_of(region->second, is_plain)) return false;  // It goes into a host name.
    region_ = region->second;
    return true;
  }

 private:
  static constexpr std::string_view kEmptyBody =
      "x-amz-content-sha256: e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";

  std::string bucket_;
  std::string region_ = FirstRegion();
  Credentials credentials_;
  Clock::time_point renewal_;
};

}  // namespace

std::unique_ptr<Cloud> AmazonS3(std::string bucket) {
  return std::make_unique<S3>(std::move(bucket));
}

}  // namespace vivace::server
