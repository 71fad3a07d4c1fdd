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
#include "server/rpc/reflection.h"

namespace vivace::server {
namespace {

// How many calls each thread stands ready for. More than that wait inside gRPC.
constexpr int kOpenCalls = 64;

// A completion queue, and what its calls need.
struct Queue {
  Service& service;
  grpc::AsyncGenericService& generic;
  bool verifies_clients;  // Whether none can connect without a good certificate.
  std::unique_ptr<grpc::ServerCompletionQueue> events;
  std::atomic<int64_t> calls = 0;  // The queue must stay open until these have ended.
  std::thread thread;
};

// gRPC writes a peer as a URI, and an IPv4 address that is mapped to IPv6 as the former.
bool IsLocal(std::string_view peer) {
  return peer.starts_with("unix:") || peer.starts_with("ipv4:127.") ||
         peer.starts_with("ipv6:[::1]:") || peer.starts_with("ipv6:%5B::1%5D:");
}

// One call, from before it arrives until it is answered and gRPC is done with it. It owns itself.
class Call {
 public:
  // The tag of an event.
  struct Event {
    Call* call;
    void (Call::*handle)(bool ok);
  };

  static void Await(Queue& queue) {
    auto* call = new Call(queue);
    call->context_.AsyncNotifyWhenDone(&call->done_);
    queue.generic.RequestCall(&call->context_, &call->stream_, queue.events.get(),
                              queue.events.get(), call->Then(&Call::OnArrival));
  }

 private:
  explicit Call(Queue& queue) : queue_(queue) { ++queue.calls; }

  Event* Then(void (Call::*handle)(bool ok)) {
    next_.handle = handle;
    return &next_;
  }

  void OnArrival(bool ok) {
    if (!ok) {
      holds_ = 1;  // A call that never starts is never done.
      return Release(ok);
    }
    Await(queue_);
    stream_.Read(&buffer_, Then(&Call::OnRequest));
  }

  void OnRequest(bool ok) {
    const bool is_stream = IsReflection(context_.method());
    if (!ok && is_stream) return stream_.Finish(grpc::Status(), Then(&Call::Release));
    if (!ok || !buffer_.DumpToSingleSlice(&request_).ok()) {
      return Finish({Code::kInvalidArgument, "The call has no request."}, {});
    }
    const std::string_view request(reinterpret_cast<const char*>(request_.begin()),
                                   request_.size());
    is_stream ? Reflect(request) : Handle(request);
  }

  void Reflect(std::string_view request) {
    std::string reply;
    const Status status = StatusOf([&] { reply = AnswerReflection(Proto(request)); });
    if (!status.ok()) return Finish(status, {});
    const grpc::Slice slice(reply);
    stream_.Write(grpc::ByteBuffer(&slice, 1), Then(&Call::OnReplySent));
  }

  void OnReplySent(bool ok) {
    ok ? stream_.Read(&buffer_, Then(&Call::OnRequest)) : OnRequest(false);
  }

  void Handle(std::string_view request) {
    if (!share_.Resize(queue_.service.budget, request.size())) return Finish(Budget::Spent(), {});
    const auto time_left = std::min<Clock::duration>(
        context_.deadline() - std::chrono::system_clock::now(), std::chrono::hours(24));
    HandleRpc(
        queue_.service,
        {context_.method(), request, Clock::now() + time_left,
         [this](const Status& status, const std::string& body) { Finish(status, body); },
         &abandoned_, [this] { return queue_.verifies_clients || IsLocal(context_.peer()); }});
  }

  void Finish(const Status& status, const std::string& body) {
    constexpr size_t kLongest = 1024;  // The message travels in a header.
    if (status.ok()) {
      const grpc::Slice slice(body);
      return stream_.WriteAndFinish(grpc::ByteBuffer(&slice, 1), {}, grpc::Status(),
                                    Then(&Call::Release));
    }
    const std::string& text = status.message;
    stream_.Finish({static_cast<grpc::StatusCode>(status.code),
                    text.size() <= kLongest ? text : text.substr(0, kLongest) + "...TRUNCATED"},
                   Then(&Call::Release));
  }

  void OnDone(bool ok) {
    abandoned_ = context_.IsCancelled();
    Release(ok);
  }

  void Release(bool /*ok*/) {
    if (--holds_ > 0) return;
    Queue& queue = queue_;
    delete this;
    if (--queue.calls == 0) queue.calls.notify_all();
  }

  Queue& queue_;
  Event next_ = {this, nullptr};
  Event done_ = {this, &Call::OnDone};
  int holds_ = 2;  // One for each of those.
  std::atomic<bool> abandoned_ = false;
  grpc::GenericServerContext context_;
  grpc::GenericServerAsyncReaderWriter stream_{&context_};
  grpc::ByteBuffer buffer_;
  grpc::Slice request_;
  Budget::Share share_;
};

std::shared_ptr<grpc::ServerCredentials> CredentialsFor(const std::optional<TlsConfig>& config) {
  if (!config) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions tls(
      config->verify_clients ? GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY
                             : GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE);
  tls.pem_root_certs = config->authority;
  tls.pem_key_cert_pairs.push_back({config->key, config->certificate});
  return grpc::SslServerCredentials(tls);
}

// ModelService is always up: it is how a server with no model is given one.
void SetHealth(grpc::HealthCheckServiceInterface& health, bool ready) {
  health.SetServingStatus("", ready);
  for (const std::string package : {"", "tensorflow.serving."}) {
    health.SetServingStatus(package + "PredictionService", ready);
    health.SetServingStatus(package + "ModelService", true);
  }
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

void Configure(const Options& options, const std::optional<TlsConfig>& tls,
               grpc::ServerBuilder& builder) {
  if (options.port != 0) {
    const bool ipv6 = options.host.find(':') != std::string::npos;
    const std::string host = ipv6 ? "[" + options.host + "]" : options.host;
    builder.AddListeningPort(fmt::format("{}:{}", host, options.port), CredentialsFor(tls));
  }
  if (!options.grpc_socket_path.empty()) {
    builder.AddListeningPort("unix:" + options.grpc_socket_path, CredentialsFor(tls));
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
  explicit Listener(Service& service) : options_(service.options), manager_(service.manager) {
    grpc::EnableDefaultHealthCheckService(true);
    grpc::ServerBuilder builder;
    std::optional<TlsConfig> tls;
    if (!options_.ssl_config_file.empty()) tls = ReadTlsConfig(options_.ssl_config_file);
    Configure(options_, tls, builder);
    builder.RegisterAsyncGenericService(&generic_);
    for (int i = IoThreads(options_.grpc_max_threads); i > 0; --i) {
      queues_.emplace_back(
          new Queue{service, generic_, tls && tls->verify_clients, builder.AddCompletionQueue()});
    }
    server_ = builder.BuildAndStart();
    if (!server_) Fail<Error>("cannot listen for gRPC on {}:{}", options_.host, options_.port);
    manager_.ObserveReadiness(
        [this](bool ready) { SetHealth(*server_->GetHealthCheckService(), ready); });
    for (const auto& queue : queues_) {
      for (int i = 0; i < kOpenCalls; ++i) Call::Await(*queue);
      queue->thread = std::thread([events = queue->events.get()] {
        void* tag = nullptr;
        for (bool ok = false; events->Next(&tag, &ok);) {
          const Call::Event event = *static_cast<Call::Event*>(tag);
          (event.call->*event.handle)(ok);
        }
      });
    }
  }

  ~Listener() {
    manager_.ObserveReadiness(nullptr);
    server_->GetHealthCheckService()->Shutdown();
    server_->Shutdown(std::chrono::system_clock::now() +
                      RequestTimeout(options_).value_or(TransferTimeout(options_)));
    for (const auto& queue : queues_) {
      for (int64_t calls = queue->calls; calls > 0; calls = queue->calls) queue->calls.wait(calls);
      queue->events->Shutdown();
      queue->thread.join();
    }
  }

 private:
  const Options& options_;
  Manager& manager_;
  grpc::AsyncGenericService generic_;
  std::vector<std::unique_ptr<Queue>> queues_;
  std::unique_ptr<grpc::Server> server_;
};

RpcServer::RpcServer(Service& service) : listener_(std::make_unique<Listener>(service)) {}

RpcServer::~RpcServer() = default;

}  // namespace vivace::server
