#include "config/serve.h"

#include <charconv>

#include "base/text.h"
#include "config/section.h"

namespace varve::config {
namespace {

void read_path(Section& section, std::string_view key, const std::string& folder,
               std::string& path) {
  path = section.text(key);
  if (!path.empty() && !path.starts_with('/')) path = folder + "/" + path;
}

void read_limit(Section& section, std::string_view key, uint64_t& limit) {
  limit = section.count(key, limit);
  if (limit == 0) section.reject(key, in_quotes(key) + " cannot be 0", "give 1 or more");
}

void read_span(Section& section, std::string_view key, Duration& span) {
  span = section.duration(key).value_or(span);
}

void read_size(Section& section, std::string_view key, uint64_t& size) {
  const std::string text = section.text(key);
  if (!section.has(key)) return;
  size = parse_bytes(text).value_or(0);
  if (size == 0) section.reject(key, in_quotes(text) + " is not a size", R"(write it as "512MB")");
}

std::optional<double> read_percentage(Section& section, std::string_view key) {
  const std::string text = section.text(key);
  const auto share = parse_percentage(text);
  if (section.has(key) && !share) {
    section.reject(key, in_quotes(text) + " is not a percentage", R"(write it as "99.9%")");
  }
  return share;
}

}  // namespace

std::optional<double> parse_percentage(std::string_view text) {
  if (text.ends_with('%')) text.remove_suffix(1);
  double percent = 0;
  const char* end = text.data() + text.size();
  const bool is_number = std::from_chars(text.data(), end, percent).ptr == end;
  if (is_number && percent > 0 && percent <= 100) return percent / 100;
  return std::nullopt;
}

Result<Serve> read_serve(Section section, const std::string& folder) {
  Serve serve;
  read_path(section, "tls_cert", folder, serve.tls_cert);
  read_path(section, "tls_key", folder, serve.tls_key);
  if (serve.tls_cert.empty() != serve.tls_key.empty()) {
    section.reject("tls_cert", "tls_cert and tls_key go together", "give both, or neither");
  }
  serve.require_tls = section.flag("require_tls", false);

  read_limit(section, "max_connections", serve.max_connections);
  read_limit(section, "max_user_connections", serve.max_user_connections);
  read_size(section, "max_message", serve.max_message);
  read_limit(section, "max_login_attempts", serve.max_login_attempts);
  read_span(section, "lockout", serve.lockout);
  read_span(section, "login_timeout", serve.login_timeout);
  read_span(section, "idle_timeout", serve.idle_timeout);
  read_span(section, "query_timeout", serve.query_timeout);
  read_size(section, "query_memory", serve.query_memory);
  read_limit(section, "max_workers", serve.max_workers);
  serve.dialect = section.choice("dialect", {std::begin(kDialects), std::end(kDialects)});

  read_span(section, "heartbeat", serve.heartbeat);
  serve.availability_target =
      read_percentage(section, "availability_target").value_or(serve.availability_target);
  serve.storage_availability = read_percentage(section, "storage_availability");
  serve.metrics_by_table = section.flag("metrics_by_table", false);
  TRY(section.finish());
  return serve;
}

}  // namespace varve::config
