// The only file that includes gRPC. Messages pass through it as bytes, so nothing is generated.

#include "server/rpc/server.h"

#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>

#include <algorithm>
#include <charconv>
#include <sstream>

#include "server/rpc/methods.h"

namespace vivace::server {
namespace {

// How many calls each thread stands ready for. More than that wait inside gRPC.
constexpr int kOpenCalls = 64;

// A completion queue, and what its calls need.
struct Queue {
  Service& service;
  grpc::AsyncGenericService& generic;
  std::unique_ptr<grpc::ServerCompletionQueue> events;
  std::atomic<int64_t> calls = 0;  // The queue must stay open until these have ended.
  std::thread thread;
};

// One call, from before it arrives until it is answered. It owns itself, and is its events' tag.
class Call {
 public:
  static void Await(Queue& queue) {
    auto* call = new Call(queue);
    queue.generic.RequestCall(&call->context_, &call->stream_, queue.events.get(),
                              queue.events.get(), call);
  }

  void Advance(bool ok) {
    if (stage_ == kAwaited && ok) {
      Await(queue_);
      stage_ = kReading;
      stream_.Read(&buffer_, this);
    } else if (stage_ == kReading) {
      ok&& buffer_.DumpToSingleSlice(&request_).ok()
          ? Handle()
          : Finish({Code::kInvalidArgument, "The call has no request."}, {});
    } else {
      Queue& queue = queue_;
      delete this;
      if (--queue.calls == 0) queue.calls.notify_all();
    }
  }

 private:
  enum Stage : uint8_t { kAwaited, kReading, kFinishing };

  explicit Call(Queue& queue) : queue_(queue) { ++queue.calls; }

  void Handle() {
    if (!share_.Resize(queue_.service.budget, request_.size())) return Finish(Budget::Spent(), {});
    const auto time_left = std::min<Clock::duration>(
        context_.deadline() - std::chrono::system_clock::now(), std::chrono::hours(24));
    HandleRpc(queue_.service,
              {context_.method(),
               {reinterpret_cast<const char*>(request_.begin()), request_.size()},
               Clock::now() + time_left,
               [this](const Status& status, const std::string& body) { Finish(status, body); }});
  }

  void Finish(const Status& status, const std::string& body) {
    constexpr size_t kLongest = 1024;  // The message travels in a header.
    stage_ = kFinishing;
    if (status.ok()) {
      const grpc::Slice slice(body);
      return stream_.WriteAndFinish(grpc::ByteBuffer(&slice, 1), {}, grpc::Status(), this);
    }
    const std::string& text = status.message;
    stream_.Finish({static_cast<grpc::StatusCode>(status.code),
                    text.size() <= kLongest ? text : text.substr(0, kLongest) + "...TRUNCATED"},
                   this);
  }

  Queue& queue_;
  Stage stage_ = kAwaited;
  grpc::GenericServerContext context_;
  grpc::GenericServerAsyncReaderWriter stream_{&context_};
  grpc::ByteBuffer buffer_;
  grpc::Slice request_;
  Budget::Share share_;
};

std::shared_ptr<grpc::ServerCredentials> CredentialsFor(const Options& options) {
  if (options.ssl_config_file.empty()) return grpc::InsecureServerCredentials();
  const TlsConfig config = ReadTlsConfig(options.ssl_config_file);
  grpc::SslServerCredentialsOptions tls(
      config.verify_clients ? GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY
                            : GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE);
  tls.pem_root_certs = config.authority;
  tls.pem_key_cert_pairs.push_back({config.key, config.certificate});
  return grpc::SslServerCredentials(tls);
}

void AddChannelArguments(const std::string& list, grpc::ServerBuilder& builder) {
  std::istringstream items(list);
  for (std::string item; std::getline(items, item, ',');) {
    const size_t equals = item.find('=');
    if (equals == std::string::npos) {
      Fail<InputError>("--grpc_channel_arguments takes key=value, not {}", Quote(item));
    }
    const std::string key = item.substr(0, equals);
    const std::string value = item.substr(equals + 1);
    int number = 0;
    const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), number);
    error == std::errc() && *end == 0 ? builder.AddChannelArgument(key, number)
                                      : builder.AddChannelArgument(key, value);
  }
}

void Configure(const Options& options, grpc::ServerBuilder& builder) {
  if (options.port != 0) {
    const bool ipv6 = options.host.find(':') != std::string::npos;
    const std::string host = ipv6 ? "[" + options.host + "]" : options.host;
    builder.AddListeningPort(fmt::format("{}:{}", host, options.port), CredentialsFor(options));
  }
  if (!options.grpc_socket_path.empty()) {
    builder.AddListeningPort("unix:" + options.grpc_socket_path, CredentialsFor(options));
  }
  AddChannelArguments(options.grpc_channel_arguments, builder);
  // Otherwise a second server on the same port would quietly take some of the calls.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.SetMaxReceiveMessageSize(
      static_cast<int>(std::min<int64_t>(options.max_body_bytes, INT32_MAX)));
}

}  // namespace

class RpcServer::Listener {
 public:
  explicit Listener(Service& service) : options_(service.options) {
    grpc::EnableDefaultHealthCheckService(true);
    grpc::ServerBuilder builder;
    Configure(options_, builder);
    builder.RegisterAsyncGenericService(&generic_);
    for (int i = IoThreads(options_.grpc_max_threads); i > 0; --i) {
      queues_.emplace_back(new Queue{service, generic_, builder.AddCompletionQueue()});
    }
    server_ = builder.BuildAndStart();
    if (!server_) Fail<Error>("cannot listen for gRPC on {}:{}", options_.host, options_.port);
    for (const char* name : {"ModelService", "PredictionService"}) {
      server_->GetHealthCheckService()->SetServingStatus(name, true);
      server_->GetHealthCheckService()->SetServingStatus("tensorflow.serving." + std::string(name),
                                                         true);
    }
    for (const auto& queue : queues_) {
      for (int i = 0; i < kOpenCalls; ++i) Call::Await(*queue);
      queue->thread = std::thread([events = queue->events.get()] {
        void* tag = nullptr;
        for (bool ok = false; events->Next(&tag, &ok);) static_cast<Call*>(tag)->Advance(ok);
      });
    }
  }

  ~Listener() {
    server_->GetHealthCheckService()->Shutdown();
    server_->Shutdown(std::chrono::system_clock::now() +
                      std::chrono::milliseconds(options_.rest_api_timeout_in_ms));
    for (const auto& queue : queues_) {
      for (int64_t calls = queue->calls; calls > 0; calls = queue->calls) queue->calls.wait(calls);
      queue->events->Shutdown();
      queue->thread.join();
    }
  }

 private:
  const Options& options_;
  grpc::AsyncGenericService generic_;
  std::vector<std::unique_ptr<Queue>> queues_;
  std::unique_ptr<grpc::Server> server_;
};

RpcServer::RpcServer(Service& service) : listener_(std::make_unique<Listener>(service)) {}

RpcServer::~RpcServer() = default;

}  // namespace vivace::server
