// The [tables."source/table".pull] section of varve.toml: where a table's files come from.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/name_pattern.h"
#include "config/table.h"

namespace varve::config {

// What `pull` remembers of a table's source is in the history root, under <source>/<table>/ here.
inline constexpr std::string_view kPullsFolder = "_pulls/";

struct Pull {
  std::string scheme;  // It is empty for a path.
  // It has no user, password or query string, so messages may show it. A path is as it was typed.
  std::string url;
  std::string url_query;  // It starts with `?` unless it is empty, and may hold a secret.
  std::string user;
  std::string password;

  std::vector<NamePattern> names;  // If there are none, `url` is one file or a database.
  std::string query;

  std::string key_file;  // These three paths are as they were typed.
  std::string known_hosts;
  std::string ca_file;
  std::vector<std::string> headers;  // Each is "Name: value".
  std::string region;
  std::string endpoint;
  Duration timeout = kMinute;  // A server that sends nothing for so long is taken to be down.

  // Returns what the first pattern that matches says of a path under `url`.
  [[nodiscard]] std::optional<NamedTime> match(std::string_view path) const;

  // Tells whether a file under this folder, whose path ends in `/`, could match.
  [[nodiscard]] bool leads_into(std::string_view folder) const;
};

// Returns null if the table's section has no `pull`.
Result<std::shared_ptr<const Pull>> read_pull(Section& table);

}  // namespace varve::config
