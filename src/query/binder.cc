#include "query/binder.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "duck/parse.h"
#include "duck/sql.h"
#include "query/policy/allow_list.h"

namespace varve::query {
namespace {

using duck::identifier;

duck::Field field_of(const ResultColumn& column) {
  duck::Field field = duck::field_of({0, column.name, column.type});
  if (!column.is_list) return field;
  return {.name = column.name,
          .kind = duck::Kind::List,
          .width = 4,
          .children = {field},
          .format = "+l"};
}

std::string no_rows_sql(std::span<const ResultColumn> columns) {
  std::vector<std::string> nulls;
  for (const auto& column : columns) {
    nulls.push_back(
        fmt::format("NULL::{} AS {}", field_of(column).type_name(), identifier(column.name)));
  }
  return fmt::format("SELECT {} WHERE false", join(nulls));
}

bool same_name(std::string_view a, std::string_view b) { return ascii_lower(a) == ascii_lower(b); }

// Returns the name in DuckDB's complaint of a table that it lacks.
std::optional<std::string_view> missing_table(std::string_view message) {
  constexpr std::string_view kLead = "Catalog Error: Table with name ";
  if (!message.starts_with(kLead)) return {};
  message = message.substr(kLead.size(), message.find(" does not exist") - kLead.size());
  return message.starts_with('"') ? message.substr(1, message.size() - 2) : message;
}

}  // namespace

Result<std::unique_ptr<duck::Rows>> StatementBinder::run(std::string_view sql) {
  if (duck::Tokens(sql)[0].is_any({"describe", "desc", "show"})) purpose_ = Purpose::Describe;
  const std::string prepared = TRY(prepare(sql));
  return connection_->query(prepared).transform_error(
      [&](Error error) { return explained(std::move(error), sql, prepared != sql); });
}

Result<std::vector<duck::Field>> StatementBinder::describe(std::string_view sql) {
  const std::string prepared = TRY(prepare(sql));
  auto rows = connection_->query(fmt::format("FROM ({}\n) LIMIT 0", prepared));
  if (!rows) return fail(explained(std::move(rows).error(), sql, true));
  auto fields = (*rows)->fields();
  rows->reset();

  // Because the statement ran as a subquery, columns of the same name have been numbered.
  const auto is_numbered = [](const duck::Field& field) { return is_digit(field.name.back()); };
  if (std::ranges::none_of(fields, is_numbered)) return fields;
  if (const auto described = connection_->query("DESCRIBE " + prepared)) {
    const auto names = TRY((*described)->texts());
    for (size_t i = 0; i < fields.size(); ++i) fields[i].name = names.at(i)[0].value_or("");
  }
  return fields;
}

Result<std::string> StatementBinder::prepare(std::string_view sql) {
  connection_ = TRY(context_->watchdog().connect(TRY(context_->database())));
  std::string expanded = TRY(expand(sql, times_, depth_));
  if (context_->user() != nullptr) {
    TRY(check(expanded));
  } else {
    unread_.push_back(expanded);
  }
  if (!definitions_.empty()) TRY(connection_->execute("USE " + TRY(catalog_for(times_))));
  for (const Definition& definition : definitions_) TRY(define(definition));
  TRY(context_->watchdog().check());
  return expanded;
}

Status StatementBinder::check(const std::string& sql) {
  const auto tree = duck::parse_query(*connection_, sql);
  if (!tree && tree.error().code == "not-a-query") {
    return fail(not_allowed("this statement is not open to users",
                            "send one SELECT, or one INSERT, UPDATE or DELETE on a `changes` "
                            "table; a PIVOT needs its IN list"));
  }
  if (!tree) return fail(tree.error());
  referenced_.add(*tree);
  return check_allowed(*tree, [this](const duck::TableName& name) -> Status {
    const auto is_it = [&](const Definition& one) {
      return (name.catalog.empty() || name.catalog == one.name.catalog) &&
             same_name(name.schema, one.name.schema) && same_name(name.table, one.name.table);
    };
    if (std::ranges::any_of(definitions_, is_it)) return {};
    return fail(context_->unknown_table(
        name.catalog.empty() ? name.schema : name.catalog + "." + name.schema, name.table));
  });
}

Status StatementBinder::define(const Definition& definition) {
  const auto& [name, entry, selection, derived] = definition;
  const std::string schema =
      fmt::format("CREATE SCHEMA IF NOT EXISTS {}.{}", name.catalog, identifier(name.schema));
  if (entry->relation != nullptr && entry->relation->fill) {
    duck::InMemoryTable in_memory(entry->relation->headings);
    if (purpose_ == Purpose::Run) TRY(entry->relation->fill(*this, in_memory));
    TRY(connection_->execute(schema));
    return connection_->create_table(name, in_memory);
  }
  std::string sql = derived;
  if (sql.empty() && purpose_ == Purpose::Describe) {
    sql = no_rows_sql(TRY(context_->columns(*entry->table, selection)));
  } else if (sql.empty()) {
    sql = TRY(context_->rows_sql(*entry->table, selection,
                                 context_->user() != nullptr ? referenced() : referenced_));
  }
  const Status defined =
      connection_->execute(fmt::format("{}; CREATE VIEW {} AS {}", schema, name.sql(), sql));
  if (defined) return {};
  Error error = explained(defined.error(), sql, true);
  error.message = fmt::format("in {}: {}", entry->text(), error.message);
  return fail(std::move(error));
}

const duck::ReferencedColumns& StatementBinder::referenced() {
  for (const auto& sql : std::exchange(unread_, {})) {
    if (const auto tree = duck::parse_query(*connection_, sql)) {
      referenced_.add(*tree);
    } else {
      referenced_.add_unknown();
    }
  }
  return referenced_;
}

Error StatementBinder::explained(Error error, std::string_view sql, bool rewritten) const {
  const duck::Tokens tokens(sql);
  if (const auto missing = missing_table(error.message)) {
    for (size_t i = 2; i < tokens.size(); ++i) {
      if (!tokens[i - 1].is(".") || !same_name(tokens[i].unquoted(), *missing)) continue;
      return context_->unknown_table(tokens[i - 2].unquoted(), *missing);
    }
    return context_->unknown_table("", *missing);
  }
  // A line number helps only if the query has several lines, and is as the user wrote it.
  if (rewritten || !trim(sql).contains('\n')) error.line = 0;
  if (error.line != 0) error.file = "query";
  if (error.code != "bad-query") return error;
  if (error.message.starts_with("Parser Error")) {
    error.hint = "the dialect is DuckDB's; the table a-b/c-d is written a_b.c_d";
  } else if (error.message.starts_with("Binder Error")) {
    error.hint = "DESCRIBE source.table shows a table's columns; one that is not declared is text";
  }
  return error;
}

const table::Workspace& StatementBinder::workspace() const {
  return context_->session_state().workspace();
}

Result<std::shared_ptr<const table::Table>> StatementBinder::open(const config::Table& table) {
  return context_->open(table);
}

bool StatementBinder::may_read(std::string_view column) { return referenced().may_read(column); }

Result<std::optional<std::vector<duck::Field>>> StatementBinder::columns(std::string_view schema,
                                                                         std::string_view name) {
  const Entry* entry = context_->find(schema, name);
  if (entry == nullptr) return std::nullopt;
  const auto describe_entry = [&]() -> Result<std::vector<duck::Field>> {
    if (entry->table == nullptr) {
      if (entry->relation->fill) return duck::InMemoryTable(entry->relation->headings).fields();
      return StatementBinder(context_, making_at_, Purpose::Describe, depth_ + 1)
          .describe(fmt::format("FROM {}.{}", identifier(schema), identifier(name)));
    }
    std::vector<duck::Field> fields;
    for (const auto& column :
         TRY(context_->columns(*entry->table, selection_at(entry->view, making_at_)))) {
      fields.push_back(field_of(column));
    }
    return fields;
  };
  auto fields = describe_entry();
  TRY(context_->watchdog().check());
  if (!fields && fields.error().kind == ErrorKind::Usage) return std::nullopt;
  return TRY(std::move(fields));
}

Result<std::vector<Listed>> StatementBinder::catalog() {
  std::vector<Listed> listed;
  for (const Entry* entry : context_->entries()) {
    if (is_catalogue(entry->schema)) continue;
    auto fields = TRY(columns(entry->schema, entry->name));
    const bool is_table = entry->table != nullptr && entry->view == View::Rows;
    if (!fields) continue;
    listed.push_back({entry->schema, entry->name, is_table, std::move(*fields)});
    if (!is_table) continue;
    for (const auto& column :
         TRY(context_->columns(*entry->table, selection_at(entry->view, making_at_)))) {
      if (column.is_key) listed.back().key.push_back(column.name);
    }
  }
  return listed;
}

}  // namespace varve::query
