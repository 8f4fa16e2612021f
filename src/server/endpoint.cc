#include "server/endpoint.h"

#include <arpa/inet.h>
#include <fmt/format.h>

#include <limits>

#include "base/text.h"

namespace varve::server {
namespace {

// Only a numeric address counts: what a name resolves to can change.
bool is_loopback(const std::string& host) {
  if (in_addr v4{}; inet_pton(AF_INET, host.c_str(), &v4) == 1) {
    return ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET;
  }
  in6_addr v6{};
  return inet_pton(AF_INET6, host.c_str(), &v6) == 1 && IN6_IS_ADDR_LOOPBACK(&v6);
}

}  // namespace

Result<Endpoint> Endpoint::parse(std::string_view address, const config::Serve& settings) {
  const size_t colon = address.rfind(':');
  std::string_view host = colon == std::string_view::npos ? "" : address.substr(0, colon);
  const int64_t port = parse_integer(address.substr(colon + 1)).value_or(-1);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (port < 0 || port > std::numeric_limits<uint16_t>::max() || host.contains(':') != bracketed) {
    return fail(usage_error("bad-address", in_quotes(address) + " is not an address to listen on",
                            "write HOST:PORT, such as 127.0.0.1:5432 or [::1]:5432"));
  }
  if (bracketed) host = host.substr(1, host.size() - 2);
  if (host.empty() || ascii_lower(host) == "localhost") host = "127.0.0.1";

  Endpoint endpoint{.host = std::string(host),
                    .port = static_cast<uint16_t>(port),
                    .tls_cert = settings.tls_cert,
                    .tls_key = settings.tls_key};
  endpoint.requires_tls = settings.require_tls || !is_loopback(endpoint.host);
  if (endpoint.offers_tls() || !endpoint.requires_tls) return endpoint;
  return fail(usage_error(
      "tls-required",
      fmt::format("{} needs TLS, as {}", in_quotes(address),
                  settings.require_tls ? "require_tls is set" : "it is not a loopback address"),
      "give --tls-cert and --tls-key, or tls_cert and tls_key under [serve]"));
}

std::string Endpoint::address() const {
  return host.contains(':') ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

}  // namespace varve::server
