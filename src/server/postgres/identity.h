// What SQL can ask about its own connection. This code does no I/O.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "duck/token_tree.h"
#include "server/postgres/settings.h"

namespace varve::server::postgres {

struct Identity {
  std::string user;
  std::string database;
  uint32_t process;
  Settings settings;
  std::vector<std::string> cursors;

  // Returns DuckDB's SQL for current_user, version() or the like, if that starts at token `i`.
  [[nodiscard]] std::optional<std::string> fact(const duck::TokenTree& tokens, size_t i) const;
};

}  // namespace varve::server::postgres
