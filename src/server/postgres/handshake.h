// A connection from its first byte until it has logged in.
#pragma once

#include <optional>

#include "server/postgres/clients.h"
#include "server/postgres/settings.h"
#include "server/service.h"

namespace varve::server::postgres {

// What a connection finds when it arrives.
struct ServerContext {
  Service& service;
  Clients& clients;
  std::optional<Tls> tls;
  bool requires_tls = false;
};

struct Login {
  Caller caller;
  Verifier verifier;
  std::string database;
  Settings settings;
  std::vector<Error> notices;  // The client is told these once it is in.
};

// Returns nothing if the client came only to cancel a query. The caller reports a failure to the
// client.
Result<std::optional<Login>> shake_hands(const ServerContext& context, Client& client);

struct Frame {
  char type;
  std::string_view body;  // It is valid until the next read.
};

// Fails with message-too-large before it reads a body of more than `largest` bytes.
Result<Frame> read_frame(Socket& socket, uint64_t largest, Instant deadline);

}  // namespace varve::server::postgres
