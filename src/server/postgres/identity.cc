#include "server/postgres/identity.h"

#include <fmt/format.h>

#include "base/text.h"
#include "duck/sql.h"
#include "pg/translate.h"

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

std::optional<std::string> Identity::fact(const duck::TokenTree& tokens, size_t i) const {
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
  if (name.is("version")) return fmt::format("'PostgreSQL {} (Varve)'", pg::kServerVersion);
  if (!name.is("current_setting") || argument.kind != duck::Token::String) return std::nullopt;
  const Result<std::string> value = settings.get(argument.unquoted());
  return value ? std::optional(literal(*value)) : std::nullopt;
}

}  // namespace varve::server::postgres
