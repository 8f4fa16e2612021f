// One connection's settings: what SET changes and SHOW shows.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pg/values/moments.h"
#include "query/relation.h"

namespace varve::server::postgres {

// Settings can be copied freely. Names are matched in any case.
class Settings {
 public:
  Settings();

  // Fails with not-allowed for a name that users cannot set, or with bad-setting. A name with a dot
  // is the client's own, and may have any value, unless it starts with `varve.`.
  Status set(std::string_view name, std::string_view value);

  // Fails with not-allowed for an unknown name.
  [[nodiscard]] Result<std::string> get(std::string_view name) const;

  using Named = std::vector<std::pair<std::string_view, std::string>>;
  [[nodiscard]] Named all() const;

  // Returns the settings that a client is told of whenever they change.
  [[nodiscard]] Named reported() const;

  [[nodiscard]] query::Times times() const;
  [[nodiscard]] std::vector<std::string> search_path() const;
  [[nodiscard]] Duration statement_timeout() const;  // 0 means no limit.
  [[nodiscard]] pg::Zone zone() const;
  [[nodiscard]] bool is_on(std::string_view name) const { return get(name) == "on"; }

 private:
  std::vector<std::string> values_;
  std::map<std::string, std::string> own_;
};

}  // namespace varve::server::postgres
