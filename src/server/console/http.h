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
  std::string method;  // It is GET or POST. HEAD comes as GET.
  std::string path;
  Headers headers;  // Names are in lower case.
  std::string body;
  std::string client;    // It is the client's IP address.
  int port = 0;          // It is the server's port.
  std::stop_token stop;  // A stop is requested when the client leaves, or the server stops.

  // Returns an empty string if there is no such header.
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

  // If it is set, each call gives the next piece after `body`, and an empty piece ends the
  // response. A failure breaks the connection, so that the client cannot take a part for the whole.
  std::function<Result<std::string>()> more;
};

struct HttpSettings {
  Headers headers;  // These are added to every response.
  uint64_t max_body = 0;
  std::function<HttpResponse(const HttpRequest&)> respond;  // It is called from many threads.
  // It is called at each handshake. If it is null, there is no TLS.
  std::function<std::shared_ptr<ssl_ctx_st>()> tls;
};

// Takes paths of the forms /, /NAME and /api/NAME. Fails with cannot-listen.
Result<std::unique_ptr<Listener>> listen_http(Endpoint endpoint, HttpSettings settings);

}  // namespace varve::server::console
