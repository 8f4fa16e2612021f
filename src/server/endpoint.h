// Where a server listens, and the rule that only loopback may go without TLS.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.h"
#include "config/serve.h"

namespace varve::server {

struct Endpoint {
  std::string host;   // A name or a numeric address, without brackets.
  uint16_t port = 0;  // 0 lets the system choose.
  std::string tls_cert;
  std::string tls_key;
  bool requires_tls = false;  // No client may log in without it.

  // From HOST:PORT, [IPV6]:PORT, or PORT on loopback. Does no I/O. The usage error tls-required if
  // the endpoint needs TLS and `settings` name no certificate.
  static Result<Endpoint> parse(std::string_view address, const config::Serve& settings);

  [[nodiscard]] bool offers_tls() const { return !tls_cert.empty(); }
  [[nodiscard]] std::string address() const;  // HOST:PORT
};

// A server at work, on threads of its own. Destroying it ends its clients and waits for them.
class Listener {
 public:
  virtual ~Listener() = default;

  // With the port that was bound, such as postgresql://127.0.0.1:5432.
  [[nodiscard]] virtual std::string url() const = 0;
};

}  // namespace varve::server
