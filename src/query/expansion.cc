// The half of a StatementBinder that finds what a statement names, and at what times.
#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "duck/errors.h"
#include "duck/sql.h"
#include "query/binder.h"
#include "query/edits.h"
#include "query/long_lives.h"
#include "query/statement.h"
#include "query/time_cells.h"

namespace varve::query {
namespace {

using duck::TokenTree;

constexpr int kMaxDepth = 40;

// DuckDB would take these for its own catalogs and schemas.
bool needs_catalog(const Entry& entry) {
  constexpr std::string_view kTaken[] = {"memory", "system", "temp"};
  return std::ranges::contains(kTaken, ascii_lower(entry.schema));
}

// Returns the schema to define an entry in. DuckDB's own catalogue schemas cannot be defined again,
// so they get a prefix.
std::string schema_of(const Entry& entry) {
  return is_catalogue(entry.schema) ? "varve:" + entry.schema : entry.schema;
}

// Adds the columns that a reference with a time for each row needs, and those that it must not
// show.
void add_bounds(std::string_view axis, size_t number, bool shown, bool has_cell,
                std::vector<std::string>& added, std::vector<std::string>& surplus,
                std::optional<Binding::Bounds>& bounds) {
  const auto name = [&](std::string_view end) {
    return duck::identifier(fmt::format("varve:{}_{}:{}", axis, end, number));
  };
  bounds = {name("from"), name("to")};
  added.push_back(fmt::format("_{0}_from AS {1}, coalesce(_{0}_to, {3}) AS {2}", axis, bounds->from,
                              bounds->to, duck::timestamp(kForever)));
  if (has_cell) {
    bounds->cell = name("cell");
    added.push_back(cell_sql(fmt::format("_{}_from", axis), fmt::format("_{}_to", axis)) + " AS " +
                    bounds->cell);
  }
  if (!shown) surplus.push_back(fmt::format("_{0}_from, _{0}_to", axis));
}

}  // namespace

// Any `a.b` that is a known name gets defined, as it does no harm if that turns out to be a
// column's.
Result<TokenTree> StatementBinder::expand(TokenTree sql, const Times& times, int depth) {
  if (depth > kMaxDepth) {
    return fail(usage_error("bad-query",
                            fmt::format("views and clauses nest over {} deep", kMaxDepth),
                            "look for a view that names itself"));
  }
  const TokenTree tokens = TRY(rewrite_temporal(
      std::move(sql), [&](const Reference& reference) { return bind(reference, times, depth); }));
  Edits edits(tokens);
  for (size_t i = 0; i + 2 < tokens.size(); ++i) {
    if (!tokens[i].is_name() || !tokens[i + 1].is(".") || !tokens[i + 2].is_name()) continue;
    const Entry* entry = context_->find(tokens[i].unquoted(), tokens[i + 2].unquoted(), times);
    if (entry == nullptr || tokens[i - 1].is(".")) continue;
    const duck::TableName name = TRY(plan(*entry, times, depth));
    if (times != times_ || needs_catalog(*entry) || name.schema != entry->schema) {
      edits.replace(i, i + 1, name.catalog + "." + duck::identifier(name.schema));
    }
  }
  return std::move(edits).applied();
}

Result<std::string> StatementBinder::catalog_for(const Times& times) {
  if (catalogs_.contains(times)) return catalogs_[times];
  // A worker has one statement at a time, but the owner's statements share a database.
  if (!connection_ && times == times_) return worker::kFirstCatalog;
  if (!connection_) return catalogs_[times] = fmt::format("varve__{}", catalogs_.size() + 1);
  attached_.push_back(TRY(duck::Catalog::attach(TRY(context_->reader()))));
  return catalogs_[times] = attached_.back()->name();
}

Result<duck::TableName> StatementBinder::plan(const Entry& entry, const Times& times, int depth) {
  Definition definition{{TRY(catalog_for(times)), schema_of(entry), entry.name},
                        &entry,
                        TRY(context_->selection_at(entry, times))};
  const auto is_it = [&](const Definition& one) { return one.name.sql() == definition.name.sql(); };
  if (std::ranges::any_of(definitions_, is_it)) return definition.name;
  if (entry.relation != nullptr && entry.relation->sql) {
    making_at_ = times;
    const auto sql = entry.relation->sql(*this);
    making_at_ = times_;
    auto expanded = expand(TRY(ready_statement(TokenTree(TRY(sql)), {})), times, depth + 1);
    if (!expanded && !connection_)
      return fail(worker::as_told_to_user(entry.text(), expanded.error()));
    definition.sql = TRY(std::move(expanded));
    unread_.push_back(definition.sql.sql());
  }
  return definitions_.emplace_back(std::move(definition)).name;
}

// A mark takes the place of all the times that the query around it has.
Result<Times> StatementBinder::times_of(const Reference& reference, const Times& outer, int depth) {
  if (reference.mark.form == Clause::None) return outer;
  const TokenTree& tokens = reference.mark.first;
  std::string name = tokens[0].unquoted();
  if (tokens.size() > 1 || tokens[0].kind != duck::Token::String) {
    StatementBinder binder(context_, outer, purpose_, depth + 1);
    const auto rows = TRY(binder.run(duck::weave("SELECT ({})::VARCHAR", tokens)));
    const auto batch = TRY(rows->next());
    name = batch && !batch->at(0, 0).is_null() ? batch->at(0, 0).text() : "";
    if (name.empty() && purpose_ == Purpose::Describe) return outer;
  }
  if (name.empty()) return fail(clause_error("FOR MARK has no name", "write FOR MARK 'name'"));
  return context_->settle({.mark = std::move(name)});
}

Result<Binding> StatementBinder::bind(const Reference& reference, const Times& outer, int depth) {
  TRY(context_->watchdog().check());
  const Times times = TRY(times_of(reference, outer, depth));
  const Entry* entry = context_->find(reference.schema, reference.name, times);
  if (entry == nullptr)
    return fail(context_->unknown_table(reference.schema, reference.name, times));
  const auto valid = TRY(period_of(reference.valid, outer, depth));
  const auto system = TRY(period_of(reference.system, outer, depth));
  const auto is_one_time = [](const auto& period) {
    return period && period->kind != Period::Range;
  };
  const auto refuse = [&](std::string_view cause) {
    return fail(clause_error(fmt::format("{} {}", entry->text(), cause),
                             "use AS OF with one time, or ask the table itself"));
  };

  if (entry->table == nullptr) {
    if (!entry->relation->sql) return refuse("keeps no history");
    if (!is_one_time(valid) || !is_one_time(system)) return refuse("has no periods");
    const Times moved{valid->kind == Period::AsOf ? valid->from : times.valid,
                      system->kind == Period::AsOf ? system->from : times.system, times.mark};
    return Binding{TRY(plan(*entry, moved, depth)).sql()};
  }
  if (entry->view == View::Events && (!valid || !is_one_time(system))) {
    return refuse("takes no range of system time, and no time for each row");
  }
  if (entry->view == View::Changes && !system) return refuse("takes no system time for each row");

  Selection selection = TRY(context_->selection_at(*entry, times));
  if (reference.valid.form != Clause::None) selection.valid = valid.value_or(Period::all());
  if (reference.system.form != Clause::None) selection.system = system.value_or(Period::all());
  const size_t number = definitions_.size();
  duck::TableName name{TRY(catalog_for(times_)), "main",
                       fmt::format("{}:{}", entry->text(), number)};
  definitions_.push_back({name, entry, selection});
  Binding binding{.relation = name.sql(), .runs_in_utc = job_.time_zone == "UTC"};
  if (valid && system) return binding;

  // Cells serve one axis, on which each row asks for an instant.
  const bool by_valid = !valid && reference.valid.form == Clause::AsOf;
  const bool by_system = !by_valid && !system && reference.system.form == Clause::AsOf;
  const bool has_cells =
      may_use_cells_ && purpose_ == Purpose::Run && (by_valid || by_system) &&
      TRY(has_long_lives(*TRY(context_->open(*entry->table)),
                         selection.shows_system_time() || selection.believed_at() != kForever));
  uses_cells_ |= has_cells;
  std::vector<std::string> added;
  std::vector<std::string> surplus;
  if (!valid) {
    const bool shown = entry->view != View::Rows || reference.valid.form != Clause::AsOf;
    add_bounds("valid", number, shown, has_cells && by_valid, added, surplus, binding.valid);
  }
  if (!system) {
    const bool shown = entry->view == View::Audit || reference.system.form != Clause::AsOf;
    add_bounds("system", number, shown, has_cells && by_system, added, surplus, binding.system);
  }
  unread_.push_back(fmt::format("SELECT {}", join(added)));
  const std::string sql = fmt::format("SELECT *{}, {} FROM {}",
                                      surplus.empty() ? "" : " EXCLUDE (" + join(surplus) + ")",
                                      join(added), binding.relation);
  name.table += ":bounded";
  definitions_.push_back({name, entry, selection, TokenTree(sql)});
  binding.relation = name.sql();
  return binding;
}

// Returns nothing if each row has its own time. A time that is NULL finds no rows.
Result<std::optional<Period>> StatementBinder::period_of(const Clause& clause, const Times& times,
                                                         int depth) {
  if (clause.form == Clause::None) return Period();
  if (clause.form == Clause::All) return Period::all();
  const auto first = instant_of(clause.first, times, depth);
  const auto second = clause.form == Clause::AsOf ? first : instant_of(clause.second, times, depth);
  if (!first || !second) {
    const Error& error = first ? second.error() : first.error();
    const bool unbound = error.code == "unknown-table" || duck::is_unbound(error);
    if (clause.names_column && unbound) return std::nullopt;
    return fail(error);
  }
  if (clause.form == Clause::AsOf) {
    const Instant unknown = purpose_ == Purpose::Describe ? kForever : kBeginning;
    return Period::as_of(std::min(first->value_or(unknown), kForever - 1));
  }
  if (!*first || !*second) return Period{Period::Range, 0, 0};
  const bool closed = clause.form == Clause::Between && **second != kForever;
  return Period{Period::Range, **first, **second + (closed ? 1 : 0)};
}

Result<std::optional<Instant>> StatementBinder::instant_of(const TokenTree& time,
                                                           const Times& times, int depth) {
  if (time.size() == 1 && time[0].kind == duck::Token::String) {
    if (const auto instant = parse_instant(time[0].unquoted())) return instant;
  }
  if (time.size() == 1 && time[0].kind == duck::Token::Parameter) {
    const size_t number = duck::placeholder_number(time[0].text.substr(1));
    context_->time_placeholders.insert(number);
    const std::optional<std::string>& value = context_->values.at(number - 1);
    if (const auto instant = value.and_then(parse_instant); instant || !value) return instant;
  }
  StatementBinder binder(context_, times, purpose_, depth + 1);
  const TokenTree query = duck::weave("SELECT {}", instant_sql(time, job_.time_zone == "UTC"));
  const auto rows = TRY(binder.run(query).transform_error([&](Error error) {
    if (error.code == "bad-query")
      error.hint = "a time is a date or a timestamp, such as '2020-01-31'";
    return at_token(std::move(error), time, 0);
  }));
  const auto batch = TRY(rows->next());
  if (!batch || batch->at(0, 0).is_null()) return std::nullopt;
  const duck::Value instant = batch->at(0, 0);
  return instant.infinity() < 0 ? kBeginning : instant.integer();
}

}  // namespace varve::query
