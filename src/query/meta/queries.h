// What a server records of each query and refusal. docs/serve.md gives the stored form.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"

namespace varve::query {

inline constexpr std::string_view kQueryLogFolder = "_serve/queries/";

struct LoggedQuery {
  Instant started = 0;
  Duration elapsed = 0;
  std::string user;
  std::string client;    // Its IP address.
  std::string endpoint;  // "postgres" or "http".
  std::string application;
  std::string sql;  // Empty for a log-in.
  std::vector<std::optional<std::string>> parameters;
  std::optional<Instant> valid_time;
  std::optional<Instant> system_time;
  std::string outcome;  // "ok", "refused", "cancelled" or "failed".
  std::string code;
  std::string message;
  uint64_t rows = 0;
  std::string file;  // What a write put in the lake.

  // JSON, and a line break.
  [[nodiscard]] std::string line() const;
};

}  // namespace varve::query
