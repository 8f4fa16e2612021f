#include "server/postgres/listener.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <netdb.h>
#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <system_error>

#include "base/parallel.h"
#include "base/text.h"
#include "server/postgres/connection.h"
#include "server/postgres/errors.h"

namespace varve::server::postgres {
namespace {

constexpr Duration kSweepInterval = 200 * kMillisecond;

struct Address {
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;

  sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }

  std::pair<std::string, uint16_t> host_and_port() {
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    getnameinfo(get(), size, host, sizeof host, port, sizeof port, NI_NUMERICHOST | NI_NUMERICSERV);
    return {host, parse_integer(port).value_or(0)};
  }
};

// Puts the port that the system chose, if it did, in `endpoint`.
Result<Descriptor> bind_to(Endpoint& endpoint) {
  const auto refuse = [&](std::string_view cause) {
    return fail(storage_error("cannot-listen",
                              fmt::format("cannot listen on {}: {}", endpoint.address(), cause),
                              "give another address with --postgres HOST:PORT"));
  };
  const addrinfo wanted{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  const std::string port = fmt::to_string(endpoint.port);
  if (const int code = getaddrinfo(endpoint.host.c_str(), port.c_str(), &wanted, &found)) {
    return refuse(gai_strerror(code));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owned(found, freeaddrinfo);

  Descriptor context(socket(found->ai_family, SOCK_STREAM, 0));
  const int on = 1;
  Address bound;
  if (!context || setsockopt(context.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
      bind(context.get(), found->ai_addr, found->ai_addrlen) != 0 ||
      ::listen(context.get(), SOMAXCONN) != 0 || fcntl(context.get(), F_SETFL, O_NONBLOCK) != 0 ||
      getsockname(context.get(), bound.get(), &bound.size) != 0) {
    return refuse(std::generic_category().message(errno));
  }
  endpoint.port = bound.host_and_port().second;
  return context;
}

Status converse(const ServerContext& context, Client& client) {
  auto login = TRY(shake_hands(context, client));
  if (!login) return {};
  return Connection(context.service, client, *std::move(login)).serve();
}

void serve(const ServerContext& context, Client& client) {
  ++context.service.metrics().connections_open;
  Status ended;
  try {
    ended = converse(context, client);
  } catch (const std::exception& problem) {
    // An exception, as from running out of memory, must not end the other users' connections.
    context.service.warn(storage_error("internal", problem.what(), "report this as a bug"));
  }
  if (!ended && ended.error().code != "connection-lost") {
    Writer out;
    write_error(out, ended.error(), Severity::Fatal);
    std::ignore = client.socket.write(out.take(), kSecond);
  }
  --context.service.metrics().connections_open;
}

class Acceptor final : public Listener {
 public:
  Acceptor(Service& service, Endpoint endpoint, std::optional<Tls> tls, Descriptor descriptor)
      : endpoint_(std::move(endpoint)),
        descriptor_(std::move(descriptor)),
        context_{service, clients_, std::move(tls), endpoint_.requires_tls},
        thread_(start_thread([this](const std::stop_token& stop) { accept_until(stop); })) {}

  [[nodiscard]] std::string url() const override { return "postgresql://" + endpoint_.address(); }

 private:
  void accept_until(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      pollfd waiting{descriptor_.get(), POLLIN};
      const bool knocked = poll(&waiting, 1, kSweepInterval / kMillisecond) > 0;
      clients_.sweep();
      // A failure most likely means that descriptors ran out. The client stays queued until some
      // are free.
      if (knocked && !accept_one()) sleep_unless_stopped(stop, kSweepInterval);
    }
  }

  bool accept_one() {
    Address from;
    Descriptor accepted(accept(descriptor_.get(), from.get(), &from.size));
    if (!accepted) return errno == EAGAIN || errno == ECONNABORTED;
    renew_certificate();
    clients_.start(std::move(accepted), from.host_and_port().first,
                   [context = context_](Client& client) { serve(context, client); });
    return true;
  }

  // Reads the same files again after each reload.
  void renew_certificate() {
    const uint64_t reloads = context_.service.metrics().reloads;
    if (!context_.tls || std::exchange(reloads_, reloads) == reloads) return;
    if (const auto renewed = Tls::load(endpoint_.tls_cert, endpoint_.tls_key)) {
      context_.tls = *renewed;
    } else {
      context_.service.warn(renewed.error());
    }
  }

  Endpoint endpoint_;
  Descriptor descriptor_;
  Clients clients_;
  ServerContext context_;
  uint64_t reloads_ = 0;
  std::jthread thread_;
};

}  // namespace

Result<std::unique_ptr<Listener>> listen(Service& service, Endpoint endpoint) {
  std::optional<Tls> tls;
  if (endpoint.offers_tls()) tls = TRY(Tls::load(endpoint.tls_cert, endpoint.tls_key));
  Descriptor descriptor = TRY(bind_to(endpoint));
  return std::make_unique<Acceptor>(service, std::move(endpoint), std::move(tls),
                                    std::move(descriptor));
}

}  // namespace varve::server::postgres
