#include "server/postgres/dialect.h"

#include <fmt/format.h>

#include <ranges>

#include "base/text.h"
#include "duck/errors.h"
#include "duck/sql.h"
#include "pg/syntax/parser.h"
#include "query/edits.h"
#include "query/session_state.h"
#include "server/postgres/catalog.h"
#include "server/postgres/parameters.h"

namespace varve::server::postgres {
namespace {

using duck::Token;
using duck::TokenTree;

bool is_postgresql(const Statement& statement, const Identity& identity) {
  return statement.is_standard && identity.settings.get("varve.dialect") == "postgresql";
}

bool is_database(std::string_view name, const Identity& identity) {
  return name == kDatabase || name == identity.database;
}

Result<pg::Table> table_named(query::Scope& scope, const pg::Names& names,
                              const std::string& clauses, const Identity& identity) {
  const bool is_here = names.size() < 3 || (names.size() == 3 && is_database(names[0], identity));
  if (!is_here) {
    return fail(duck::query_error(sqlstate::kUnknownTable,
                                  "there is no database " + in_quotes(names[0]),
                                  "write source.table"));
  }
  const std::string schema = names.size() > 1 ? names[names.size() - 2] : "";
  auto [own_schema, name] =
      scope.find(schema, names.back()).value_or(std::pair(schema, names.back()));
  auto listed = clauses.empty() ? TRY(scope.listing(own_schema, name)) : std::nullopt;
  // This also gives the error for a table that the user cannot have.
  if (!listed) {
    listed.emplace().columns = TRY(scope.describe(
        fmt::format("FROM {}{}{}", own_schema.empty() ? "" : duck::identifier(own_schema) + ".",
                    duck::identifier(name), clauses)));
  }
  pg::Table table{std::move(own_schema), std::move(name), {}, std::move(listed->key)};
  for (duck::Field& field : listed->columns) {
    const pg::Type type =
        catalog_type(table.schema, table.name, table.columns.size()).value_or(pg::type_of(field));
    table.columns.push_back({std::move(field), type});
  }
  return table;
}

pg::Context context_of(query::Scope& scope, Identity& identity,
                       std::span<const pg::Argument> arguments, Interpretation& made) {
  return {.table =
              [&](const pg::Names& names, const std::string& clauses) {
                return table_named(scope, names, clauses, identity);
              },
          .objects = [&] { return objects_of(scope); },
          .setting = [&](std::string_view name) { return identity.settings.get(name); },
          .set =
              [&](const std::string& name, const std::string& value, bool is_local) {
                made.assignments.push_back({name, value, is_local});
                return identity.settings.set(name, value);
              },
          .user = identity.user,
          .database = identity.database,
          .process = identity.process,
          .zone = identity.settings.zone().name,
          .search_path = identity.settings.search_path(),
          .arguments = arguments};
}

Result<query::Composed> from_postgresql(Translatable& source, const pg::Context& context,
                                        Interpretation& made) {
  if (!source.tree()) return fail(source.tree().error());
  auto [sql, values, columns] = TRY(pg::translate(*source.tree(), context));
  made.columns = std::move(columns);
  query::Composed composed{TokenTree(sql)};
  for (auto& value : values) composed.parameters.push_back({std::move(value)});
  return composed;
}

// PostgreSQL names a column after its function, if that is all of it.
bool is_whole_column(const TokenTree& tokens, size_t first, size_t end, size_t list_end) {
  return tokens[0].is("select") && first < list_end && tokens[first - 1].is_any({"select", ","}) &&
         (end == tokens.size() || tokens[end].is_any({",", "from"}));
}

// Puts in what DuckDB does not know of the connection, and takes out the names of the database and
// of pg_catalog's functions and types.
TokenTree for_connection(const TokenTree& tokens, const query::Scope& scope,
                         const Identity& identity) {
  query::Edits edits(tokens);
  const size_t list_end = tokens.find(0, {"from"});
  for (size_t i = 0, top = 0; i < tokens.size(); ++i) {
    while (top < i) top = tokens.after(top);
    if (!tokens[i].is_name() || tokens[i - 1].is_any({".", "as"})) continue;
    const bool is_qualified = tokens[i + 1].is(".");
    const bool is_built_in = is_qualified && tokens[i].is("pg_catalog") &&
                             (tokens[i + 3].is("(") || tokens[i - 1].is("::"));
    const size_t name = is_built_in ? i + 2 : i;
    if (std::optional<std::string> value = identity.fact(tokens, name)) {
      const size_t end = tokens[name + 1].is("(") ? tokens.after(name + 1) : name + 1;
      if (top == i && is_whole_column(tokens, i, end, list_end))
        *value += " AS " + duck::identifier(ascii_lower(tokens[name].text));
      edits.replace(i, end, *value);
      i = end - 1;
    } else if (is_built_in || (is_qualified && tokens[i + 3].is(".") &&
                               is_database(tokens[i].unquoted(), identity) &&
                               scope.find(tokens[i + 2].unquoted(), tokens[i + 4].unquoted()))) {
      edits.replace(i, i + 2, "");
    }
  }
  return std::move(edits).applied();
}

Result<query::Composed> from_duckdb(const TokenTree& sql, const query::Scope& scope,
                                    const Identity& identity,
                                    std::span<const pg::Argument> arguments) {
  query::Composed composed{for_connection(sql, scope, identity)};
  for (const pg::Argument& argument : arguments)
    composed.parameters.push_back(TRY(for_duckdb(argument)));
  return composed;
}

// DuckDB gives up at ANY($1), so it is asked about the plain comparison. It returns those
// parameters.
std::vector<size_t> without_lists(TokenTree& tokens) {
  query::Edits edits(tokens);
  std::vector<size_t> lists;
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (!tokens[i].is_any({"any", "all", "some"}) || tokens[i + 2].kind != Token::Parameter ||
        !tokens[i + 3].is(")"))
      continue;
    edits.replace(i, i + 1, "");
    lists.push_back(parse_integer(tokens[i + 2].text.substr(1)).value_or(0) - 1);
  }
  tokens = std::move(edits).applied();
  return lists;
}

}  // namespace

const Result<pg::Statement>& Translatable::tree() {
  if (!tree_) tree_ = pg::parse_statement(statement.query.sql());
  return *tree_;
}

Result<query::Composed> compose(query::Scope& scope, Translatable& source, Identity identity,
                                std::span<const pg::Argument> arguments, Interpretation& made) {
  const Statement& statement = source.statement;
  made = {};
  const bool is_own = is_postgresql(statement, identity);
  if (!is_own && !(statement.is_standard && statement.asks_catalog))
    return from_duckdb(statement.query, scope, identity, arguments);
  pg::Context context = context_of(scope, identity, arguments, made);
  if (is_own) return from_postgresql(source, context, made);

  bool reads_data = false;
  context.table = [&, find = context.table](const pg::Names& names, const std::string& clauses) {
    Result<pg::Table> table = find(names, clauses);
    reads_data |= table && !query::is_catalogue(table->schema);
    return table;
  };
  Result<query::Composed> composed = from_postgresql(source, context, made);
  // DuckDB has no way to set anything.
  if ((composed || !made.assignments.empty()) && !reads_data) return composed;
  made = {};
  return from_duckdb(statement.query, scope, identity, arguments);
}

void infer_types(const query::Session& session, query::Options options, Translatable& source,
                 const Identity& identity, std::span<Oid> types) {
  std::vector<pg::Argument> arguments;
  for (const Oid type : types) arguments.push_back({type});
  std::vector<Oid> by_rules(types.begin(), types.end());
  std::ignore = session.consult(options, [&](query::Scope& scope) {
    Identity scratch = identity;
    Interpretation unused;
    if (source.tree())
      std::ignore =
          pg::translate(*source.tree(), context_of(scope, scratch, arguments, unused), by_rules);
    return Status();
  });

  std::vector<duck::Field> by_duckdb;
  TokenTree sql = source.statement.query;
  const std::vector<size_t> lists = without_lists(sql);
  if (!is_postgresql(source.statement, identity) && !source.statement.asks_catalog) {
    options.compose = [&](query::Scope& scope) {
      return from_duckdb(sql, scope, identity, arguments);
    };
    by_duckdb = session.parameter_types("", options).value_or(by_duckdb);
  }
  for (size_t i = 0; i < types.size(); ++i) {
    if (types[i] != pg::kUnspecified) continue;
    // DuckDB takes for text whatever it can make no more of.
    const bool is_told = i < by_duckdb.size() && by_duckdb[i].kind != duck::Kind::Null &&
                         by_duckdb[i].kind != duck::Kind::Text;
    const bool is_list = std::ranges::contains(lists, i);
    const pg::Type told = is_told ? pg::type_of(by_duckdb[i]) : pg::Type{pg::kText};
    types[i] = is_told || (is_list && by_rules[i] == pg::kUnspecified)
                   ? (is_list ? told.array() : told).oid
                   : by_rules[i];
  }
}

}  // namespace varve::server::postgres
