// What a server records of each query and refusal. docs/serve.md gives the stored form.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "maintain/mentions.h"

namespace varve::query {

using maintain::kQueryLogFolder;

struct LoggedQuery {
  Instant started = 0;
  Duration elapsed = 0;
  std::string user;
  std::string client;    // It is the client's IP address.
  std::string endpoint;  // It is "postgres" or "http".
  std::string application;
  std::string sql;  // It is empty for a log-in.
  std::vector<std::optional<std::string>> parameters;
  std::optional<Instant> valid_time;
  std::optional<Instant> system_time;
  std::string mark;
  std::string outcome;  // It is "ok", "refused", "cancelled" or "failed".
  std::string code;
  std::string message;
  uint64_t rows = 0;
  std::string file;  // It names the file that a write put in the lake.

  // Returns the record as JSON, followed by a line break.
  [[nodiscard]] std::string line() const;
};

}  // namespace varve::query
