// The [serve] section of varve.toml.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/time.h"

namespace varve::config {

class Section;

inline constexpr std::string_view kDialects[] = {"duckdb", "postgresql"};

struct Serve {
  // These two are the absolute paths of PEM files. Either both are set or neither is.
  std::string tls_cert;
  std::string tls_key;
  bool require_tls = false;  // If it is set, even loopback connections must use TLS.

  uint64_t max_connections = 200;
  uint64_t max_user_connections = 100;
  uint64_t max_message = uint64_t{16} << 20;
  uint64_t max_login_attempts = 5;
  Duration lockout = kMinute;
  Duration login_timeout = 10 * kSecond;
  Duration idle_timeout = 8 * kHour;
  Duration query_timeout = 5 * kMinute;
  uint64_t query_memory = uint64_t{2} << 30;
  uint64_t max_workers = 32;

  std::string dialect = "duckdb";  // It is one of kDialects.

  Duration heartbeat = 10 * kSecond;
  double availability_target = 0.999;
  std::optional<double> storage_availability;
  bool metrics_by_table = false;
};

Result<Serve> read_serve(Section section, const std::string& folder);

// Reads "99.9%" or "99.9" as a share, which must be above 0 and at most 1.
std::optional<double> parse_percentage(std::string_view text);

}  // namespace varve::config
