// What SQL can ask about its own connection, with the answers as SQL. This code does no I/O.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "duck/tokens.h"
#include "server/postgres/settings.h"

namespace varve::server::postgres {

struct Identity {
  std::string_view user;
  std::string_view database;
  uint32_t process;
  const Settings& settings;
  std::vector<std::string_view> cursors;

  // Returns the value of current_user, version() or the like, if that starts at token `i`.
  [[nodiscard]] std::optional<std::string> fact(const duck::Tokens& tokens, size_t i) const;

  // Returns the query for one of the relations that is_connection_relation() knows.
  [[nodiscard]] std::string relation(std::string_view name) const;
};

// Tells whether a relation of pg_catalog differs from one connection to the next.
bool is_connection_relation(std::string_view name);

}  // namespace varve::server::postgres
