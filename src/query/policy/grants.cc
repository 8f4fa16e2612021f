#include "query/policy/grants.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "duck/parse.h"
#include "duck/sql.h"
#include "query/edits.h"

namespace varve::query {
namespace {

using config::Grant;
using table::ColumnLife;

Error grant_error(const Grant& grant, std::string_view message, std::string hint) {
  return usage_error("bad-grant",
                     fmt::format("the grant on {} to {}: {}", grant.table.text(),
                                 in_quotes(grant.role), message),
                     std::move(hint))
      .at(grant.file, grant.line);
}

// An attribute that the user lacks is NULL.
Result<std::string> with_attributes(const Grant& grant, const config::User& user) {
  const duck::TokenTree tokens(grant.rows);
  Edits edits(tokens);
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (!tokens[i].is("user_attribute") || !tokens[i + 1].is("(")) continue;
    if (!tokens[i + 2].text.starts_with('\'') || !tokens[i + 3].is(")")) {
      return fail(grant_error(grant, "user_attribute takes one name in single quotes",
                              "write user_attribute('desk')"));
    }
    const auto found = std::ranges::find(user.attributes, tokens[i + 2].unquoted(),
                                         [](const auto& one) { return one.first; });
    edits.replace(i, i + 4, found == user.attributes.end() ? "NULL" : duck::literal(found->second));
  }
  return std::move(edits).applied().sql();
}

std::vector<std::string> named_columns(const Grant& grant) {
  std::vector<std::string> names = grant.columns.value_or(std::vector<std::string>());
  for (const auto& mask : grant.masks) names.push_back(mask.first);
  names.append_range(grant.write);
  return names;
}

Error no_such_column(const Grant& grant, std::string_view name, std::span<const ColumnLife> known) {
  std::vector<std::string> names;
  for (const ColumnLife& column : known) names.push_back(column.last.name);
  return grant_error(
      grant, "there is no column " + in_quotes(name),
      suggest(name, names, "mend the name, or declare a column that is yet to come"));
}

Status check_is_condition(const duck::Connection& connection, const Grant& grant,
                          const RowFilter& filter, const std::string& row) {
  const auto rows = connection.query(fmt::format(
      "SELECT ({0}\n) FROM (SELECT {1}) WHERE TRY(({0}\n)) IS NULL LIMIT 0", filter.sql, row));
  const char* hint = "write one SQL condition over the table's columns; one not declared is text";
  if (!rows) return fail(grant_error(grant, rows.error().message, hint));
  if ((*rows)->fields()[0].kind == duck::Kind::Boolean) return {};
  return fail(grant_error(grant, "`rows` is not true or false", hint));
}

// Until a table is loaded, any name may turn out to be one of its columns.
Result<RowFilter> checked_filter(const duck::Connection& connection, const Policy& policy,
                                 const Grant& grant, const table::Table& table) {
  if (grant.rows.empty()) return RowFilter();
  RowFilter filter{TRY(with_attributes(grant, policy.user()))};
  auto names = duck::columns_of_rule(connection, filter.sql);
  if (!names) return fail(grant_error(grant, names.error().message, names.error().hint));
  filter.columns = std::move(*names);

  const config::Table& settings = policy.table();
  std::string row = "NULL";
  for (const auto& name : filter.columns) {
    const bool is_owner =
        ascii_lower(name) == "_owner" && !(settings.owner + settings.owner_column).empty();
    const std::string& sought = is_owner ? settings.owner_column : name;
    const ColumnLife* column = policy.find_known(sought);
    const bool may_lack = table.schemas().empty() || sought.empty() ||
                          (ascii_lower(sought) == "_owner" && grant.table.table == "*");
    if (column == nullptr && !may_lack)
      return fail(no_such_column(grant, sought, policy.known_columns()));
    const auto had_it = [&](const ColumnLife& other) {
      return &other != column && other.is_current && other.has_had_name(sought);
    };
    if (std::ranges::any_of(policy.known_columns(), had_it) && !settings.mentions(sought)) {
      return fail(grant_error(
          grant, "two columns have had the name " + in_quotes(sought),
          "use the present name of the renamed one; or declare the new one, if that is meant"));
    }
    const Type type = column == nullptr || is_owner ? Type{} : column->last.type;
    row += fmt::format(", NULL::{} AS {}", duck::type_name(type), duck::identifier(name));
  }
  TRY(check_is_condition(connection, grant, filter, row));
  return filter;
}

// A grant on many tables may name a column that only some of them have.
Status check_grant(SessionState& session_state, const duck::Connection& connection,
                   const Grant& grant) {
  const config::Config& config = session_state.workspace().config;
  std::vector<config::User> holders = {{.roles = {grant.role}}};
  for (const auto& user : config.access.users) {
    const bool differs =
        !user.attributes.empty() && ascii_lower(grant.rows).contains("user_attribute");
    if (differs && std::ranges::contains(user.roles, grant.role)) holders.push_back(user);
  }
  std::vector<std::string> unseen = named_columns(grant);
  std::vector<ColumnLife> seen;
  for (const config::Table& settings : config.tables) {
    if (!grant.covers(settings.name) || (grant.rows.empty() && unseen.empty())) continue;
    const auto table = TRY(session_state.open_table(settings));
    for (const auto& holder : holders) {
      TRY(checked_filter(connection, Policy(config, holder, settings, *table), grant, *table));
    }
    const Policy policy(config, holders[0], settings, *table);
    seen.assign_range(policy.known_columns());
    std::erase_if(unseen, [&](const std::string& name) {
      return table->schemas().empty() || policy.find_known(name) != nullptr;
    });
  }
  return unseen.empty() ? Status() : fail(no_such_column(grant, unseen[0], seen));
}

}  // namespace

Result<std::vector<RowFilter>> checked_filters(const duck::Connection& connection,
                                               const Policy& policy, const table::Table& table) {
  std::vector<RowFilter> filters;
  for (const Grant* grant : policy.grants()) {
    filters.push_back(TRY(checked_filter(connection, policy, *grant, table)));
    if (grant->table.table == "*" || table.schemas().empty()) continue;
    for (const auto& name : named_columns(*grant)) {
      if (policy.find_known(name) == nullptr)
        return fail(no_such_column(*grant, name, policy.known_columns()));
    }
  }
  return filters;
}

Status check_all_grants(SessionState& session_state) {
  const auto& grants = session_state.workspace().config.access.grants;
  if (grants.empty()) return {};
  const duck::Connection connection = TRY(TRY(duck::Database::open({.threads = 1})).connect());
  for (const Grant& grant : grants) TRY(check_grant(session_state, connection, grant));
  return {};
}

}  // namespace varve::query
