// An HTTP server, so that nothing else sees cpp-httplib.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <stop_token>
#include <string>

#include "server/endpoint.h"

struct ssl_ctx_st;

namespace varve::server::console {

using Headers = std::map<std::string, std::string>;

struct HttpRequest {
  std::string method;  // GET or POST. HEAD comes as GET.
  std::string path;
  Headers headers;  // Names are in lower case.
  std::string body;
  std::string client;    // Its IP address.
  int port = 0;          // The server's.
  std::stop_token stop;  // Set when the client leaves, or the server stops.

  // Empty if there is none.
  [[nodiscard]] std::string header(const std::string& name) const {
    const auto found = headers.find(name);
    return found == headers.end() ? "" : found->second;
  }
};

struct HttpResponse {
  int status = 200;
  std::string type = "application/json";
  std::string body;
  Headers headers;

  // If set, gives what follows `body`, a piece a call, and then an empty piece. A failure breaks
  // the connection, so that the client cannot take a part for the whole.
  std::function<Result<std::string>()> more;
};

struct HttpSettings {
  Headers headers;  // Of every response.
  uint64_t max_body = 0;
  std::function<HttpResponse(const HttpRequest&)> respond;  // Called from many threads.
  std::function<std::shared_ptr<ssl_ctx_st>()> tls;  // Asked at each handshake. Null for no TLS.
};

// Takes paths of the forms /, /NAME and /api/NAME. Fails with cannot-listen.
Result<std::unique_ptr<Listener>> listen_http(Endpoint endpoint, HttpSettings settings);

}  // namespace varve::server::console
