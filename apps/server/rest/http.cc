// The only file that includes Asio and Beast, which are slow to compile.

#include "server/rest/http.h"

#include <poll.h>

#include <atomic>
#include <boost/asio/dispatch.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ip/v6_only.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>
#include <list>
#include <optional>
#include <thread>

#include "base/fail.h"
#include "formats/json.h"
#include "server/process.h"

namespace vivace::server {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;
using Socket = asio::basic_stream_socket<tcp, asio::io_context::executor_type>;
using Seconds = std::chrono::duration<double>;

constexpr std::string_view kVersion = "HTTP/1.1 ";
constexpr uint32_t kMaxHeaderBytes = 64 << 10;
constexpr size_t kKeptBytes = 64 << 10;  // Of a connection's buffers, between requests.
constexpr std::chrono::milliseconds kTick(100);
// A client may already have sent a request that has not arrived, or not have read a refusal yet.
constexpr Seconds kGrace(0.5);

// Keeps the few headers that matter, which is much quicker than Beast's own list of them all.
class RequestParser final : public http::basic_parser<true> {
 public:
  RequestParser(HttpRequest& request, uint64_t max_body_bytes) : request_(request) {
    header_limit(kMaxHeaderBytes);
    body_limit(max_body_bytes);
  }

  bool expects_continue = false;

 private:
  using Text = boost::beast::string_view;

  void on_request_impl(http::verb, Text method, Text target, int, error_code&) override {
    request_.method.assign(method.data(), method.size());
    request_.target.assign(target.data(), target.size());
    request_.origin.clear();
    request_.gzipped = false;
    request_.body.clear();
  }
  void on_field_impl(http::field field, Text, Text value, error_code&) override {
    if (field == http::field::origin) request_.origin.assign(value.data(), value.size());
    if (field == http::field::content_encoding) request_.gzipped = value.contains("gzip");
    if (field == http::field::expect) expects_continue = true;
  }
  size_t on_body_impl(Text bytes, error_code&) override {
    request_.body.append(bytes.data(), bytes.size());
    return bytes.size();
  }
  size_t on_chunk_body_impl(uint64_t, Text bytes, error_code& error) override {
    return on_body_impl(bytes, error);
  }
  void on_response_impl(int, Text, int, error_code&) override {}
  void on_header_impl(error_code&) override {}
  void on_body_init_impl(const boost::optional<uint64_t>&, error_code&) override {}
  void on_chunk_header_impl(uint64_t, Text, error_code&) override {}
  void on_finish_impl(error_code&) override {}

  HttpRequest& request_;
};

struct Shared {
  const Options& options;
  Budget& budget;
  HttpServer::Handler handler;
  std::atomic<int64_t> connections = 0;
  std::atomic<bool> draining = false;
};

// At any time it is reading, writing or waiting for its handler, and only the first two can end it.
class Connection final : public HttpExchange {
 public:
  Connection(Socket socket, Shared& shared) : socket_(std::move(socket)), shared_(shared) {}

  void Start(bool admitted) {
    admitted_ = admitted;
    error_code ignored;
    socket_.non_blocking(true, ignored);
    socket_.set_option(tcp::no_delay(true), ignored);
    admitted ? Read() : Refuse(503, "The server has too many connections. Try again.");
  }

  bool ended() const { return state_ == kEnded; }

  // Interrupts a read or a write that has taken too long, or sees whether the client still waits.
  void Expire(Clock::time_point now) {
    if (state_ == kHandling) return LookForClient();
    const Options& options = shared_.options;
    Seconds limit = TransferTimeout(options);
    if (state_ == kIdle) limit = shared_.draining ? kGrace : Seconds(options.idle_timeout_seconds);
    if (state_ == kClosing) limit = 4 * kGrace;
    const auto timeout = RequestTimeout(options);
    const bool stalled = state_ == kReceiving && timeout && now - last_read_ >= *timeout;
    if (!stalled && now - since_ < limit) return;
    error_code ignored;
    socket_.cancel(ignored);
  }

  HttpRequest& request() override { return request_; }
  const std::atomic<bool>& abandoned() const override { return abandoned_; }

  void Send(HttpResponse response) override {
    asio::dispatch(socket_.get_executor(), [this, response = std::move(response)] {
      keep_alive_ = parser_->keep_alive() && !shared_.draining;
      Write(response);
    });
  }

  void Defer(std::function<void()> task) override {
    asio::post(socket_.get_executor(), std::move(task));
  }

 private:
  enum State : uint8_t { kIdle, kReceiving, kHandling, kSending, kClosing, kEnded };

  void Enter(State state) {
    state_ = state;
    since_ = Clock::now();
  }

  // A client that has closed only its sending side still waits, and looks the same as one that has
  // gone. So it is sent the first byte of the response, to which the second answers with a reset.
  void LookForClient() {
    pollfd events = {socket_.native_handle(), POLLRDHUP, 0};
    if (poll(&events, 1, 0) <= 0) return;
    if ((events.revents & (POLLHUP | POLLERR)) != 0) {
      abandoned_ = true;
    } else if (sent_early_ == 0) {
      error_code ignored;
      sent_early_ = socket_.write_some(asio::buffer(kVersion.substr(0, 1)), ignored);
    }
  }

  void DropBody() {
    request_.body.clear();
    if (request_.body.capacity() > kKeptBytes) request_.body.shrink_to_fit();
    request_.share = {};
  }

  void End() {
    error_code ignored;
    socket_.close(ignored);
    DropBody();
    state_ = kEnded;
    if (admitted_) --shared_.connections;
  }

  void Read() {
    const size_t room = state_ == kIdle ? 4096 : kKeptBytes;
    socket_.async_read_some(input_.prepare(room), [this](error_code error, size_t size) {
      if (error == asio::error::operation_aborted && state_ == kReceiving) {
        return Refuse(408, "The request took too long to arrive.");
      }
      if (error) return End();
      if (state_ == kClosing) return Clock::now() - since_ < 4 * kGrace ? Read() : End();
      input_.commit(size);
      Parse();
    });
  }

  void Parse() {
    last_read_ = Clock::now();
    if (state_ != kReceiving) {
      state_ = kReceiving;
      since_ = last_read_;
      parser_.emplace(request_, shared_.options.max_body_bytes);
    }
    error_code error;
    while (!error && !parser_->is_done() && input_.size() > 0) {
      input_.consume(parser_->put(input_.data(), error));
    }
    if (error == http::error::body_limit) {
      Refuse(413, fmt::format("The body is over {} bytes.", shared_.options.max_body_bytes));
    } else if (error == http::error::header_limit || (error && input_.size() > 2 * kKeptBytes)) {
      Refuse(431, fmt::format("The headers are over {} bytes.", kMaxHeaderBytes));
    } else if (error && error != http::error::need_more) {
      Refuse(400, "Malformed HTTP: " + error.message());
    } else if (!request_.share.Resize(shared_.budget, request_.body.size())) {
      Refuse(503, Budget::Spent().message);
    } else if (parser_->is_done()) {
      state_ = kHandling;
      shared_.handler(*this);
    } else if (parser_->is_header_done() && std::exchange(parser_->expects_continue, false)) {
      output_ = "HTTP/1.1 100 Continue\r\n\r\n";
      Flush(0);
    } else {
      Read();
    }
  }

  void Refuse(int status, std::string_view message) {
    keep_alive_ = false;
    Write(ErrorResponse(status, message));
  }

  void Write(const HttpResponse& response) {
    output_ = kVersion;
    output_ += std::to_string(response.status);
    output_ += ' ';
    output_ += http::obsolete_reason(static_cast<http::status>(response.status));
    output_ += "\r\nContent-Type: ";
    output_ += response.content_type;
    output_ += "\r\nContent-Length: ";
    output_ += std::to_string(response.body.size());
    if (shared_.options.rest_api_enable_cors_support) {
      output_ +=
          "\r\nAccess-Control-Allow-Origin: *\r\nAccess-Control-Allow-Methods: POST, GET"
          "\r\nAccess-Control-Allow-Headers: Content-Type";
    }
    output_ += keep_alive_ ? "\r\nConnection: keep-alive\r\n\r\n" : "\r\nConnection: close\r\n\r\n";
    if (request_.method != "HEAD") output_ += response.body;
    DropBody();
    Enter(kSending);
    Flush(std::exchange(sent_early_, 0));
  }

  // Nearly every response fits the socket's buffer, and so needs no trip through the event loop.
  void Flush(size_t sent) {
    error_code error;
    sent += socket_.write_some(asio::buffer(output_) + sent, error);
    if (error && error != asio::error::would_block) return End();
    if (sent == output_.size()) return state_ == kSending ? Continue() : Read();
    socket_.async_wait(Socket::wait_write,
                       [this, sent](error_code failed) { failed ? End() : Flush(sent); });
  }

  void Continue() {
    if (output_.capacity() > kKeptBytes) std::string().swap(output_);
    if (!keep_alive_) {
      // Closing with input unread would reset the connection, and could lose the response.
      error_code ignored;
      socket_.shutdown(Socket::shutdown_send, ignored);
      state_ = kClosing;
      return Read();
    }
    state_ = kIdle;
    // A read at once would find nothing. After the turn's other work it may save a system call.
    asio::post(socket_.get_executor(), [this] { input_.size() == 0 ? Read() : Parse(); });
  }

  Socket socket_;
  Shared& shared_;
  State state_ = kIdle;
  Clock::time_point since_ = Clock::now();
  Clock::time_point last_read_;
  std::atomic<bool> abandoned_ = false;
  size_t sent_early_ = 0;  // Bytes of the response.
  bool admitted_ = false;
  bool keep_alive_ = true;
  boost::beast::flat_buffer input_;
  std::optional<RequestParser> parser_;
  HttpRequest request_;
  std::string output_;
};

// A thread and its connections. One timer serves them all, which keeps timers off the hot path.
class Loop {
 public:
  explicit Loop(Shared& shared) : shared_(shared) {
    Tick();
    thread_ = std::thread([this] { context_.run(); });
  }
  ~Loop() { thread_.join(); }

  asio::io_context& context() { return context_; }

  void Adopt(Socket socket) {
    const bool admitted = shared_.connections < shared_.options.max_connections;
    if (admitted) ++shared_.connections;
    asio::post(context_, [this, admitted, socket = std::move(socket)]() mutable {
      connections_.emplace_back(std::move(socket), shared_).Start(admitted);
    });
  }

  // Lets the thread end once its connections have.
  void Finish() {
    asio::post(context_, [this] { finishing_ = true; });
  }

 private:
  void Tick() {
    connections_.remove_if([](const Connection& connection) { return connection.ended(); });
    if (finishing_ && connections_.empty()) return;
    const Clock::time_point now = Clock::now();
    for (Connection& connection : connections_) connection.Expire(now);
    timer_.expires_after(kTick);
    timer_.async_wait([this](error_code) { Tick(); });
  }

  Shared& shared_;
  asio::io_context context_{1};
  asio::steady_timer timer_{context_};
  std::list<Connection> connections_;
  bool finishing_ = false;
  std::thread thread_;
};

}  // namespace

HttpResponse ErrorResponse(int status, std::string_view message) {
  return {status, R"({"error": )" + Json(std::string(message)).Dump() + "}\n"};
}

// Accepts on a thread of its own, and deals the connections out to the loops.
class HttpServer::Listener {
 public:
  Listener(const Options& options, Budget& budget, Handler handler)
      : shared_{options, budget, std::move(handler)} {
    Listen(options.host, options.rest_api_port);
    for (int i = IoThreads(options.rest_api_num_threads); i > 0; --i) loops_.emplace_back(shared_);
    Await();
    thread_ = std::thread([this] { context_.run(); });
  }

  void Drain() {
    if (shared_.draining) return;
    asio::post(context_, [this] {
      AcceptAll();  // The kernel has told these clients that they are connected.
      acceptor_.close();
    });
    thread_.join();
    shared_.draining = true;  // Only now, or clients would reconnect just as the port closes.
    for (Loop& loop : loops_) loop.Finish();
  }

 private:
  void Listen(const std::string& host, int64_t port) try {
    tcp::endpoint endpoint(asio::ip::make_address(host == "localhost" ? "127.0.0.1" : host),
                           static_cast<uint16_t>(port));
    // As for gRPC, either wildcard stands for every address of both families that the host has.
    if (error_code no_ipv6; endpoint.address().is_unspecified()) {
      acceptor_.open(tcp::v6(), no_ipv6);
      if (!no_ipv6) acceptor_.set_option(asio::ip::v6_only(false));
      endpoint = {no_ipv6 ? tcp::v4() : tcp::v6(), endpoint.port()};
    }
    if (!acceptor_.is_open()) acceptor_.open(endpoint.protocol());
    acceptor_.set_option(tcp::acceptor::reuse_address(true));
    acceptor_.bind(endpoint);
    acceptor_.listen();
    acceptor_.non_blocking(true);
  } catch (const boost::system::system_error& error) {
    Fail<Error>("cannot listen on {}:{}: {}", host, port, error.code().message());
  }

  void Await() {
    acceptor_.async_wait(tcp::acceptor::wait_read, [this](error_code) {
      if (!acceptor_.is_open()) return;
      if (!AcceptAll()) std::this_thread::sleep_for(kTick);  // Files have run out, most likely.
      Await();
    });
  }

  bool AcceptAll() {
    for (error_code error;; loops_.splice(loops_.end(), loops_, loops_.begin())) {
      Socket socket(loops_.front().context());
      acceptor_.accept(socket, error);
      if (error) return error == asio::error::would_block;
      loops_.front().Adopt(std::move(socket));
    }
  }

  Shared shared_;
  asio::io_context context_{1};
  tcp::acceptor acceptor_{context_};
  std::list<Loop> loops_;  // The first is the next to get a connection.
  std::thread thread_;
};

HttpServer::HttpServer(const Options& options, Budget& budget, Handler handler)
    : listener_(std::make_unique<Listener>(options, budget, std::move(handler))) {}

// NOLINTNEXTLINE(bugprone-exception-escape): threads that cannot be stopped must end the process.
HttpServer::~HttpServer() { Drain(); }

void HttpServer::Drain() { listener_->Drain(); }

}  // namespace vivace::server
