// One connection's settings: what SET changes and SHOW shows. None reaches DuckDB.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "query/relation.h"

namespace varve::server::postgres {

// This is the release whose catalogue and behaviour clients may count on.
inline constexpr std::string_view kServerVersion = "14.0";

// Reads on, true, yes or 1, and their opposites.
std::optional<bool> parse_switch(std::string_view value);

// Settings can be copied freely. Names are matched in any case.
class Settings {
 public:
  Settings();

  // Fails with not-allowed for a name that users cannot set, or with bad-setting.
  Status set(std::string_view name, std::string_view value);

  // Returns nothing for an unknown name.
  [[nodiscard]] std::optional<std::string> get(std::string_view name) const;

  using Named = std::vector<std::pair<std::string_view, std::string>>;
  [[nodiscard]] Named all() const;

  // Returns the settings that a client is told of whenever they change.
  [[nodiscard]] Named reported() const;

  [[nodiscard]] query::Times times() const;
  [[nodiscard]] std::vector<std::string> search_path() const;
  [[nodiscard]] Duration statement_timeout() const;  // 0 means no limit.
  [[nodiscard]] bool is_on(std::string_view name) const { return get(name) == "on"; }

 private:
  std::vector<std::string> values_;
};

}  // namespace varve::server::postgres
