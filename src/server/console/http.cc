#include "server/console/http.h"

#include <atomic>
#include <cerrno>
#include <system_error>
#include <thread>
#include <utility>

#include "base/http_library.h"
#include "base/parallel.h"
#include "base/text.h"

namespace varve::server::console {
namespace {

constexpr size_t kIdleThreads = 8;
constexpr size_t kMostThreads = 128;
constexpr size_t kMostWaiting = 256;
constexpr Duration kWatchInterval = 100 * kMillisecond;

// An idle connection holds a thread, and holds up a stop.
constexpr time_t kKeepAliveSeconds = 2;

// Asks for a stop once `gone` says so.
class Watch {
 public:
  explicit Watch(std::function<bool()> gone)
      : thread_(every(kWatchInterval, [this, gone = std::move(gone)] {
          if (gone()) stop_.request_stop();
        })) {}

  [[nodiscard]] std::stop_token token() const { return stop_.get_token(); }

 private:
  std::stop_source stop_;
  std::jthread thread_;
};

HttpRequest plain_request(const httplib::Request& given, std::stop_token stop) {
  HttpRequest request{.method = given.method == "HEAD" ? "GET" : given.method,
                      .path = given.path,
                      .body = given.body,
                      .client = given.remote_addr,
                      .port = given.local_port,
                      .stop = std::move(stop)};
  for (const auto& [name, value] : given.headers) request.headers[ascii_lower(name)] = value;
  return request;
}

bool send_piece(HttpResponse& response, httplib::DataSink& sink) {
  const Result<std::string> piece =
      response.body.empty() ? response.more() : std::exchange(response.body, "");
  if (!piece) return false;
  if (!piece->empty()) return sink.write(piece->data(), piece->size());
  sink.done();
  return true;
}

int take_current_certificate(SSL* ssl, int* /*alert*/, void* settings) {
  const auto context = static_cast<const HttpSettings*>(settings)->tls();
  const bool taken = SSL_set_SSL_CTX(ssl, context.get()) != nullptr;
  return taken ? SSL_CLIENT_HELLO_SUCCESS : SSL_CLIENT_HELLO_ERROR;
}

std::unique_ptr<httplib::Server> make_server(HttpSettings& settings) {
  if (!settings.tls) return std::make_unique<httplib::Server>();
  return std::make_unique<httplib::SSLServer>([&](httplib::tls::ctx_t handle) {
    auto* context = static_cast<SSL_CTX*>(handle);
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
    SSL_CTX_set_client_hello_cb(context, take_current_certificate, &settings);
    return SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) == 1;
  });
}

class HttpListener final : public Listener {
 public:
  HttpListener(Endpoint endpoint, HttpSettings settings)
      : endpoint_(std::move(endpoint)),
        settings_(std::move(settings)),
        server_(make_server(settings_)) {
    server_->new_task_queue = [] {
      return new httplib::ThreadPool(kIdleThreads, kMostThreads, kMostWaiting);
    };
    // This replaces SO_REUSEPORT, under which a second server would silently share the port.
    server_->set_socket_options(
        [](int socket) { httplib::set_socket_opt(socket, SOL_SOCKET, SO_REUSEADDR, 1); });
    server_->set_tcp_nodelay(true);
    server_->set_keep_alive_timeout(kKeepAliveSeconds);
    server_->set_payload_max_length(settings_.max_body);
    server_->set_default_headers({settings_.headers.begin(), settings_.headers.end()});
    // Without a handler, an exception's text would go to the client.
    server_->set_exception_handler([](auto&, auto& response, auto&&) { response.status = 500; });
    for (const char* pattern : {"/", "/:name", "/api/:name"}) {
      const httplib::Server::Handler handler = [this, call = Call::current().resources()](
                                                   auto& request, auto& response) {
        const CallScope scope(call);
        handle(request, response);
      };
      server_->Get(pattern, handler).Post(pattern, handler);
    }
  }

  ~HttpListener() override {
    stopping_ = true;
    server_->stop();
  }

  Status start() {
    errno = 0;
    const int port = endpoint_.port == 0 ? server_->bind_to_any_port(endpoint_.host)
                     : server_->bind_to_port(endpoint_.host, endpoint_.port) ? endpoint_.port
                                                                             : -1;
    if (port < 0) {
      const std::string cause = errno != 0 ? ": " + std::generic_category().message(errno) : "";
      return fail(storage_error("cannot-listen", "cannot listen on " + endpoint_.address() + cause,
                                "give another address with --http HOST:PORT"));
    }
    endpoint_.port = static_cast<uint16_t>(port);
    thread_ = std::jthread([this] { server_->listen_after_bind(); });
    server_->wait_until_ready();
    return {};
  }

  [[nodiscard]] std::string url() const override {
    return (settings_.tls ? "https://" : "http://") + endpoint_.address();
  }

 private:
  void handle(const httplib::Request& request, httplib::Response& out) const {
    const auto watch = std::make_shared<Watch>(
        [this, left = request.is_connection_closed] { return stopping_ || left(); });
    HttpResponse response = settings_.respond(plain_request(request, watch->token()));
    out.status = response.status;
    for (const auto& [name, value] : response.headers) out.set_header(name, value);
    const std::string type = response.type;
    if (!response.more) return out.set_content(std::move(response.body), type);
    out.set_chunked_content_provider(
        type, [watch, response = std::move(response)](size_t, httplib::DataSink& sink) mutable {
          return send_piece(response, sink);
        });
  }

  Endpoint endpoint_;
  HttpSettings settings_;
  std::unique_ptr<httplib::Server> server_;
  std::atomic<bool> stopping_ = false;
  std::jthread thread_;
};

}  // namespace

Result<std::unique_ptr<Listener>> listen_http(Endpoint endpoint, HttpSettings settings) {
  auto listener = std::make_unique<HttpListener>(std::move(endpoint), std::move(settings));
  TRY(listener->start());
  return listener;
}

}  // namespace varve::server::console
