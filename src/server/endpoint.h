// Where a server listens, and the rule that only loopback may go without TLS.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.h"
#include "config/serve.h"

namespace varve::server {

struct Endpoint {
  std::string host;   // It is a name or a numeric address, without brackets.
  uint16_t port = 0;  // 0 lets the system choose.
  std::string tls_cert;
  std::string tls_key;
  bool requires_tls = false;  // No client may log in without TLS.

  // Reads HOST:PORT, [IPV6]:PORT, or a bare PORT on loopback, and does no I/O. It fails with the
  // usage error tls-required if the endpoint needs TLS and `settings` name no certificate.
  static Result<Endpoint> parse(std::string_view address, const config::Serve& settings);

  [[nodiscard]] bool offers_tls() const { return !tls_cert.empty(); }
  [[nodiscard]] std::string address() const;  // Returns HOST:PORT.
};

// A server at work, on threads of its own. Destroying it ends its clients and waits for them.
class Listener {
 public:
  virtual ~Listener() = default;

  // Returns the URL with the port that was bound, such as postgresql://127.0.0.1:5432.
  [[nodiscard]] virtual std::string url() const = 0;
};

}  // namespace varve::server
