#include "server/postgres/identity.h"

#include <fmt/format.h>

#include "base/text.h"
#include "duck/sql.h"

namespace varve::server::postgres {
namespace {

using duck::literal;

std::string list_of(const auto& texts) {
  std::vector<std::string> items;
  items.reserve(texts.size());
  for (const auto& text : texts) items.push_back(literal(text));
  return "CAST([" + join(items) + "] AS VARCHAR[])";
}

}  // namespace

std::optional<std::string> Identity::fact(const duck::Tokens& tokens, size_t i) const {
  const duck::Token name = tokens[i];
  // Beside a table, `user` can be a column.
  const bool is_user = name.is("user") && tokens[0].is("select") && tokens.size() == 2;
  if (is_user || name.is_any({"current_user", "session_user", "current_role"}))
    return literal(user);
  if (name.is("current_catalog")) return literal(database);
  if (name.is("current_schema")) {
    const auto path = settings.search_path();
    return path.empty() ? "CAST(NULL AS VARCHAR)" : literal(path.front());
  }
  if (!tokens[i + 1].is("(")) return std::nullopt;
  const duck::Token argument = tokens[i + 2];
  if (name.is("current_schemas")) {
    auto path = settings.search_path();
    if (argument.is("true")) path.insert(path.begin(), "pg_catalog");
    return list_of(path);
  }
  if (name.is("current_database")) return literal(database);
  if (name.is("pg_backend_pid")) return fmt::to_string(process);
  if (name.is("version")) return fmt::format("'PostgreSQL {} (Varve)'", kServerVersion);
  if (!name.is("current_setting") || argument.kind != duck::Token::String) return std::nullopt;
  return settings.get(argument.unquoted()).transform(literal);
}

bool is_connection_relation(std::string_view name) {
  return name == "pg_cursors" || name == "pg_roles" || name == "pg_settings";
}

std::string Identity::relation(std::string_view name) const {
  if (name == "pg_cursors") return fmt::format("FROM unnest({}) t(name)", list_of(cursors));
  if (name == "pg_roles") {
    // Who else may log in is none of this user's business.
    return fmt::format(
        "SELECT 1 AS oid, {} AS rolname, false AS rolsuper, true AS rolinherit, false AS "
        "rolcreaterole, false AS rolcreatedb, true AS rolcanlogin, -1 AS rolconnlimit, "
        "CAST(NULL AS TIMESTAMPTZ) AS rolvaliduntil, false AS rolreplication, false AS "
        "rolbypassrls",
        literal(user));
  }
  std::vector<std::string> rows;
  for (const auto& [setting, value] : settings.all()) {
    rows.push_back(fmt::format("({}, {})", literal(setting), literal(value)));
  }
  return fmt::format("FROM (VALUES {}) t(name, setting)", join(rows));
}

}  // namespace varve::server::postgres
