#include "query/binder.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "duck/errors.h"
#include "duck/sql.h"
#include "query/statement.h"

namespace varve::query {
namespace {

using duck::identifier;
using duck::TokenTree;

// Tells whether today's key tells apart the rows that were loaded under `then`, perhaps by another.
bool is_key_unique(std::span<const ResultColumn> columns, const table::SchemaVersion& then) {
  const auto is_in_key = [&](const std::string& name) {
    const table::TableColumn* was = then.find(name);
    return was != nullptr && std::ranges::any_of(columns, [&](const ResultColumn& column) {
             return column.is_key && column.identity == was->identity;
           });
  };
  return then.semantics.mode != config::Mode::Append &&
         std::ranges::all_of(then.semantics.key, is_in_key);
}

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

}  // namespace

Result<std::unique_ptr<duck::Rows>> StatementBinder::run(const TokenTree& sql) {
  if (sql[0].is_any({"describe", "desc", "show"})) purpose_ = Purpose::Describe;
  TRY(prepare(sql));
  if (!uses_cells_) return run_prepared();

  // Cells move a join's condition, and with it the reach of its names. Whether a statement is right
  // must not depend on the data, so that is decided without them. EXPLAIN and COPY cannot be
  // described, which shows as a fault of syntax.
  const auto plain = StatementBinder(context_, times_, Purpose::Describe, depth_ + 1).fields(sql);
  if (sql.statements().size() == 1 && (plain || plain.error().sqlstate == sqlstate::kSyntax)) {
    auto rows = run_prepared();
    if (rows || rows.error().code != "bad-query") return rows;
  }
  without_cells_ = std::make_unique<StatementBinder>(context_, times_, purpose_, depth_);
  without_cells_->may_use_cells_ = false;
  return without_cells_->run(sql);
}

Result<std::unique_ptr<duck::Rows>> StatementBinder::run_prepared() {
  auto rows = connection_
                  ? connection_->query(job_.sql, job_.values)
                  : context_->workers().run(std::move(job_), context_->watchdog().deadline());
  if (!rows) return fail(explained(std::move(rows).error(), expanded_));
  return rows;
}

Result<std::vector<duck::Field>> StatementBinder::fields(const TokenTree& sql,
                                                         worker::Job::Goal goal) {
  job_.goal = goal;
  TRY(prepare(sql));
  const auto fields_of = [](const auto& rows) { return rows->fields(); };
  auto fields = connection_ ? connection_->describe(job_.sql, job_.values)
                            : context_->workers()
                                  .run(std::move(job_), context_->watchdog().deadline())
                                  .transform(fields_of);
  if (!fields) return fail(explained(std::move(fields).error(), expanded_));
  return fields;
}

Status StatementBinder::prepare(const TokenTree& sql) {
  const bool is_owner = context_->user() == nullptr;
  if (is_owner) connection_ = TRY(context_->watchdog().connect(TRY(context_->reader())));
  job_.values = context_->values;
  expanded_ = TRY(expand(sql, times_, depth_));
  job_.sql = expanded_.sql();
  if (is_owner) {
    unread_.push_back(job_.sql);
    if (!definitions_.empty()) TRY(connection_->execute("USE " + TRY(catalog_for(times_))));
  } else {
    TRY(check());
    TRY(read_references());
  }
  for (const Definition& definition : definitions_) TRY(define(definition));
  return context_->watchdog().check();
}

// A table that is named without its schema becomes a view of the one that the search path finds.
Status StatementBinder::check() {
  const auto analysis = TRY(context_->workers().analyse(job_.sql, context_->watchdog().deadline()));
  if (!analysis->allowed) return fail(explained(analysis->allowed.error(), expanded_));
  referenced_.add(analysis->referenced);
  for (const auto& [name, place] : analysis->tables) {
    const std::string schema = name.schema.empty() ? "main" : name.schema;
    const auto is_it = [&](const Definition& one) {
      return (name.catalog.empty() ? worker::kFirstCatalog : name.catalog) == one.name.catalog &&
             same_name(schema, one.name.schema) && same_name(name.table, one.name.table);
    };
    if (std::ranges::any_of(definitions_, is_it)) continue;
    const Entry* entry = name.schema.empty() ? context_->find("", name.table, times_) : nullptr;
    if (entry == nullptr) {
      Error unknown = context_->unknown_table(
          name.catalog.empty() ? name.schema : name.catalog + "." + name.schema, name.table,
          times_);
      return fail(at_token(std::move(unknown), expanded_, expanded_.position_at(place)));
    }
    const duck::TableName found = TRY(plan(*entry, times_, depth_));
    definitions_.push_back(
        {{found.catalog, schema, name.table}, entry, {}, TokenTree("FROM " + found.sql())});
  }
  return {};
}

// Returns the SQL for a view of the rows, or nothing if it has made a table of that name.
Result<std::string> StatementBinder::define_rows(const Definition& definition) {
  const auto& [name, entry, selection, derived] = definition;
  if (entry->table != nullptr) {
    if (purpose_ == Purpose::Describe)
      return no_rows_sql(TRY(context_->columns(*entry, selection)));
    return connection_ ? context_->owners_sql(*entry, selection,
                                              std::bind_front(&StatementBinder::may_read, this))
                       : context_->add_copy(*entry->table, selection, referenced_, job_);
  }
  duck::InMemoryTable in_memory(entry->relation->headings);
  if (purpose_ == Purpose::Run) TRY(entry->relation->fill(*this, in_memory));
  if (!connection_) {
    job_.tables.push_back(
        TRY(worker::SharedRows::copy(in_memory, context_->watchdog().deadline())));
    return job_.tables.back()->sql();
  }
  TRY(connection_->execute(
      fmt::format("CREATE SCHEMA IF NOT EXISTS {}.{}", name.catalog, identifier(name.schema))));
  TRY(connection_->create_table(name, in_memory));
  return "";
}

Status StatementBinder::define(const Definition& definition) {
  const bool is_derived = !definition.sql.empty();
  worker::View view{definition.name,
                    is_derived ? definition.sql.sql() : TRY(define_rows(definition)),
                    definition.entry->text(), is_derived};
  if (view.sql.empty()) return {};
  if (!connection_) return job_.views.push_back(std::move(view)), Status();
  return worker::define_view(*connection_, view).transform_error([&](Error error) {
    error = explained(std::move(error), definition.sql);
    error.message.insert(0, fmt::format("in {}: ", view.title));
    return error;
  });
}

Status StatementBinder::read_references() {
  for (const auto& sql : std::exchange(unread_, {})) {
    referenced_.add(
        connection_
            ? worker::Analysis::of(*connection_, sql).referenced
            : TRY(context_->workers().analyse(sql, context_->watchdog().deadline()))->referenced);
  }
  return {};
}

// DuckDB's place is in the SQL that it ran. The token there knows where the user wrote it.
Error StatementBinder::explained(Error error, const TokenTree& ran) const {
  const duck::Place place{static_cast<uint32_t>(std::exchange(error.line, 0)),
                          static_cast<uint32_t>(std::exchange(error.column, 0))};
  const size_t at = ran.position_at(place);
  if (error.code == "unknown-table" && ran[at].is_name() && !ran[at + 1].is("(")) {
    size_t name = at;
    while (ran[name + 1].is(".")) name += 2;
    error = context_->unknown_table(name > at ? ran[name - 2].unquoted() : "", ran[name].unquoted(),
                                    times_);
  } else if (error.sqlstate == sqlstate::kSyntax) {
    error.hint = "the dialect is DuckDB's; the table a-b/c-d is written a_b.c_d";
  } else if (duck::is_unbound(error) && error.hint == duck::kMendTheQuery) {
    error.hint = "DESCRIBE source.table shows a table's columns; one that is not declared is text";
  }
  return at_token(std::move(error), ran, at);
}

const table::Workspace& StatementBinder::workspace() const {
  return context_->session_state().workspace();
}

Result<std::shared_ptr<const table::Table>> StatementBinder::open(const config::Table& table) {
  return context_->open(table);
}

Result<Instant> StatementBinder::believed_at(const config::Table& table) {
  const Entry* entry = context_->find(table.name.sql_schema(), table.name.sql_table(), making_at_);
  return TRY(context_->selection_at(entry != nullptr ? *entry : Entry{.table = &table}, making_at_))
      .believed_at();
}

bool StatementBinder::may_read(std::string_view column) {
  return !read_references() || referenced_.may_read(column);
}

std::optional<std::pair<std::string, std::string>> StatementBinder::find(
    std::string_view schema, std::string_view name) const {
  const Entry* entry = context_->find(schema, name, making_at_);
  if (entry == nullptr) return std::nullopt;
  return std::pair(entry->schema.substr(entry->schema.find(':') + 1), entry->name);
}

Result<std::vector<duck::Field>> StatementBinder::describe(std::string_view sql) {
  return StatementBinder(context_, making_at_, Purpose::Describe, depth_ + 1)
      .fields(TokenTree(sql));
}

Result<std::optional<Listed>> StatementBinder::listing(std::string_view schema,
                                                       std::string_view name) {
  const Entry* entry = context_->find(schema, name, making_at_);
  if (entry == nullptr) return std::nullopt;
  Listed listed{entry->schema, entry->name, entry->table != nullptr && entry->view == View::Rows};
  const auto add_columns = [&]() -> Status {
    if (entry->table == nullptr) {
      listed.columns =
          entry->relation->fill
              ? duck::InMemoryTable(entry->relation->headings).fields()
              : TRY(describe(fmt::format("FROM {}.{}", identifier(schema), identifier(name))));
      return {};
    }
    const Selection selection = TRY(context_->selection_at(*entry, making_at_));
    const auto columns = TRY(context_->columns(*entry, selection));
    const auto stored = TRY(context_->open(*entry->table));
    const table::SchemaVersion* then = stored->schema_at(selection.believed_at());
    const bool has_key = listed.is_table && (then == nullptr || is_key_unique(columns, *then));
    for (const ResultColumn& column : columns) {
      listed.columns.push_back(field_of(column));
      if (has_key && column.is_key) listed.key.push_back(column.name);
    }
    return {};
  };
  const Status added = add_columns();
  TRY(context_->watchdog().check());
  if (!added && added.error().kind == ErrorKind::Usage) return std::nullopt;
  TRY(added);
  return listed;
}

Result<std::span<const Listed>> StatementBinder::catalog() {
  if (context_->listings.contains(making_at_)) return context_->listings[making_at_];
  std::vector<Listed> listed;
  for (const Entry* entry : context_->entries(making_at_)) {
    if (is_catalogue(entry->schema)) continue;
    if (auto one = TRY(listing(entry->schema, entry->name))) listed.push_back(*std::move(one));
  }
  return context_->listings[making_at_] = std::move(listed);
}

}  // namespace varve::query
