#include "query/query_context.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "duck/sql.h"
#include "query/policy/grants.h"
#include "query/value_lists.h"
#include "table/ledger.h"
#include "worker/allow_list.h"

namespace varve::query {
namespace {

using duck::identifier;

std::string list_of(std::span<const std::string> columns) {
  std::vector<std::string> quoted;
  for (const auto& column : columns) quoted.push_back(identifier(column));
  return quoted.empty() ? "NULL::BOOLEAN AS _row" : join(quoted);
}

struct Condition {
  const ResultColumn& column;
  std::string sign;
  std::vector<std::string> values;

  [[nodiscard]] std::string sql() const {
    std::vector<std::string> constants = values;
    if (column.type.kind == Type::Text)
      std::ranges::transform(values, constants.begin(), duck::literal);
    return fmt::format("{} {} ({})", identifier(column.name), values.size() > 1 ? "IN" : sign,
                       join(constants));
  }
};

// Keeps only the conditions that compare like with like. One that casts could fail, even on a
// hidden row.
std::vector<Condition> safe_conditions(std::span<const ResultColumn> columns,
                                       const duck::ReferencedColumns& referenced,
                                       duck::Values given, bool is_in_utc) {
  std::vector<Condition> conditions;
  for (const duck::Comparison& comparison : referenced.comparisons()) {
    for (const ResultColumn& column : columns) {
      const Type::Kind kind = column.type.kind;
      if (column.is_list || ascii_lower(column.name) != ascii_lower(comparison.column)) continue;
      std::vector<std::string> values = comparison.spelled(kind, given, is_in_utc);
      if (!values.empty()) conditions.push_back({column, comparison.sign, std::move(values)});
    }
  }
  return conditions;
}

// Returns what a view's rows are sorted by, if they are.
std::vector<std::string> order_of(View view) {
  if (view == View::Events) return {"_valid_from", "_op"};
  if (view == View::Changes) return {"_system_time", "_change DESC"};
  return {};
}

// DuckDB takes long to plan for thousands of columns, so a wide table has only those that are
// needed. `_changed` depends on every column, and so may the number that tells two of one name
// apart.
std::vector<ShownColumn> narrowed(std::vector<ShownColumn> columns, const config::Table& settings,
                                  const Selection& selection,
                                  const std::function<bool(const ShownColumn&)>& is_needed) {
  const auto is_former = [](const ShownColumn& one) { return !one.life.is_current; };
  if (columns.size() <= kWideTable || selection.view == View::Events ||
      (selection.shows_system_time() && std::ranges::any_of(columns, is_former)))
    return columns;
  std::erase_if(columns, [&](const ShownColumn& one) {
    return !is_needed(one) && !one.name.starts_with('_') && !is_former(one) &&
           !one.is_named(settings.owner_column);
  });
  return columns;
}

uint64_t stored_bytes(const table::Table& table) {
  uint64_t bytes = 0;
  for (const delta::DataFile& file : table.snapshot().files) bytes += file.size;
  return bytes;
}

}  // namespace

Status QueryContext::start() {
  options_.times = TRY(settle(options_.times));
  if (!options_.user) return {};
  user_ = TRY(session_state_->workspace().config.access.user(*options_.user));
  sandbox_ = TRY(session_state_->sandbox(*user_));
  return {};
}

Call QueryContext::call() const {
  const worker::Deadline& deadline = watchdog_.deadline();
  Call call = Call::current().quiet();
  if (deadline.cancel.stop_possible()) call.stop = deadline.cancel;
  if (deadline.limit != 0) call.deadline = deadline.started + deadline.limit;
  return call;
}

Error QueryContext::with_cause(Error error) const {
  if (error.code == "write-not-loaded") return error;
  if (const Status running = watchdog_.check(); !running) return running.error();
  return user_ == nullptr ? lease_.explained(std::move(error)) : error;
}

Result<Stored> QueryContext::reach(const table::Table& table) {
  return Stored{table, TRY(lease_.folder_of(table, TRY(reader())))};
}

Result<duck::Database> QueryContext::reader() const {
  return sandbox_ ? sandbox_->reader() : session_state_->owner_database();
}

bool QueryContext::sees(const Entry& entry) const {
  if (user_ == nullptr || (entry.table == nullptr && entry.schema != "varve")) return true;
  const auto name =
      entry.table != nullptr ? entry.table->name : config::TableName{"varve", entry.name};
  return !session_state_->workspace().config.access.grants_on(name, *user_).empty();
}

Result<Times> QueryContext::settle(Times times) {
  if (!names_.contains(times.mark))
    names_.emplace(times.mark, TRY(session_state_->names(times.mark)));
  const table::Mark* mark = names_[times.mark]->mark();
  if (mark != nullptr && !times.valid) times.valid = mark->valid_time;
  return times;
}

const Entry* QueryContext::find(std::string_view schema, std::string_view name,
                                const Times& times) const {
  for (size_t i = 0; schema.empty() && i < options_.search_path.size(); ++i) {
    if (const Entry* entry = find(options_.search_path[i], name, times)) return entry;
  }
  const Names& names = *names_.at(times.mark);
  const Entry* entry = options_.overlay.empty() || !is_catalogue(schema)
                           ? nullptr
                           : names.find(options_.overlay + std::string(schema), name);
  if (entry == nullptr) entry = names.find(schema, name);
  if (entry == nullptr) return nullptr;
  return sees(*entry) || (entry->relation != nullptr && entry->relation->governs_itself) ? entry
                                                                                         : nullptr;
}

std::vector<const Entry*> QueryContext::entries(const Times& times) const {
  std::vector<const Entry*> seen;
  for (const auto& [key, entry] : names_.at(times.mark)->entries()) {
    if (sees(entry)) seen.push_back(&entry);
  }
  return seen;
}

Error QueryContext::unknown_table(std::string_view schema, std::string_view name,
                                  const Times& times) const {
  const std::string asked = schema.empty() ? std::string(name) : fmt::format("{}.{}", schema, name);
  std::string in_sql = ascii_lower(asked);
  std::ranges::replace(in_sql, '-', '_');
  std::ranges::replace(in_sql, '/', '.');
  std::vector<std::string> names;
  for (const Entry* entry : entries(times)) {
    // Whether a user has a derived view is not known until it is tried.
    if (user_ != nullptr && entry->relation != nullptr && entry->relation->sql) continue;
    if (entry->schema.contains(':')) continue;  // It is known by the name that it overlays.
    names.push_back(entry->text());
    if (ascii_lower(entry->name) == in_sql) in_sql = entry->text();
  }
  const bool is_marked = !times.mark.empty();
  return usage_error(
      "unknown-table",
      "there is no table " + in_quotes(asked) +
          (is_marked ? " at the mark " + in_quotes(times.mark) : ""),
      suggest(in_sql, names,
              is_marked ? "a mark has only the views that there were when it was made"
                        : "write source.table; SHOW TABLES lists what there is"));
}

Result<Selection> QueryContext::selection_at(const Entry& entry, const Times& times) {
  Selection selection{entry.view,
                      Period::as_of(entry.view == View::Rows ? times.valid : std::nullopt),
                      Period::as_of(entry.view == View::Audit ? std::nullopt : times.system)};
  if (!times.mark.empty() && entry.table != nullptr)
    selection.known_until =
        TRY(names_.at(times.mark)->known_until(entry, *TRY(open(*entry.table))));
  return selection;
}

Result<std::shared_ptr<const table::Table>> QueryContext::open(const config::Table& table) {
  std::unique_lock lock(mutex_);
  if (auto known = tables_[&table]) return known;
  lock.unlock();
  TRY(watchdog_.check());
  const auto opened = TRY(session_state_->open_table(table));
  lock.lock();
  auto& first = tables_[&table];
  return first ? first : first = opened;
}

Result<Policy> QueryContext::policy(const config::Table& settings, const table::Table& table,
                                    std::span<const ShownColumn> columns,
                                    const Selection& selection) const {
  Policy all(session_state_->workspace().config, *user_, settings, table);
  if (!selection.shows_system_time()) return all;
  Policy unmasked = all.unmasked(columns);
  if (!unmasked.grants().empty()) return unmasked;
  return fail(worker::not_allowed(
      fmt::format("the audit trail of {} needs a grant of every column, unmasked",
                  settings.name.text()),
      selection.view == View::Changes ? "read the table's __history, or ask for such a grant"
                                      : "ask for one system time, with FOR SYSTEM_TIME AS OF"));
}

Result<std::vector<ResultColumn>> QueryContext::columns(const Entry& entry,
                                                        const Selection& selection) {
  const config::Table& settings = *entry.table;
  const auto table = TRY(open(settings));
  const auto shown = columns_of(*table, settings, selection);
  return result_columns(user_ == nullptr
                            ? full_presentation(entry.described(), shown)
                            : TRY(policy(settings, *table, shown, selection)).presentation(shown),
                        selection);
}

Result<std::vector<RowFilter>> QueryContext::filters(const Policy& policy,
                                                     const table::Table& table) {
  auto filters = checked_filters(TRY(watchdog_.connect(sandbox_->reader())), policy, table);
  if (filters) return filters;
  return fail(usage_error("bad-grant",
                          "a grant on " + table.name().text() + " does not fit the table",
                          "its owner can see why with `varve grants`"));
}

Result<std::string> QueryContext::governed_sql(const Policy& rules, const table::Table& table,
                                               std::vector<ShownColumn> shown,
                                               const Sandbox::Subject& copied) {
  const Selection& selection = copied.selection;
  const std::vector<RowFilter> row_filters = TRY(filters(rules, table));
  if (!rules.merges_versions(shown, selection)) {
    const std::set<std::string_view> read(copied.columns.begin(), copied.columns.end());
    shown = narrowed(std::move(shown), rules.table(), selection, [&](const ShownColumn& one) {
      return read.contains(one.name) ||
             std::ranges::any_of(row_filters, [&](const RowFilter& filter) {
               return std::ranges::any_of(filter.columns,
                                          std::bind_front(&ShownColumn::is_named, &one));
             });
    });
  }
  const std::string key = rules.needs_mask_key() ? TRY(session_state_->mask_key()) : "";
  const std::string judged =
      rules.judged_sql(versions_sql(TRY(reach(table)), shown, selection), shown, row_filters);
  return present_sql(rules.visible_sql(judged, shown, selection, key), rules.presentation(shown),
                     selection);
}

Status QueryContext::check_horizon(const table::Table& table, const Selection& selection) const {
  if (!options_.stops_at_horizon || selection.valid.kind != Period::AsOf) return {};
  for (const table::LedgerEntry& entry : TRY(table::read_ledger(table))) {
    if (entry.kind != table::LedgerEntry::Horizon || entry.system_time > selection.known_until ||
        entry.valid_time <= selection.valid.from)
      continue;
    return fail(usage_error(
        "before-horizon",
        fmt::format("retention has dropped versions of {} that ended by {}, so it lacks rows at {}",
                    table.name().text(), format_day(day_of(entry.valid_time)),
                    format_moment(selection.valid.from)),
        "a mark from before that still answers, with `varve sql --at`; or give a later "
        "--valid-time"));
  }
  return {};
}

Result<std::string> QueryContext::owners_sql(
    const Entry& entry, const Selection& selection,
    const std::function<bool(std::string_view)>& may_read) {
  const auto table = TRY(open(*entry.table));
  TRY(check_horizon(*table, selection));
  const config::Table& settings = entry.described();
  const auto columns = narrowed(columns_of(*table, settings, selection), settings, selection,
                                [&](const ShownColumn& one) { return may_read(one.name); });
  return present_sql(versions_sql(TRY(reach(*table)), columns, selection),
                     full_presentation(settings, columns), selection);
}

Result<std::string> QueryContext::add_copy(const config::Table& settings,
                                           const Selection& selection,
                                           const duck::ReferencedColumns& referenced,
                                           worker::Job& job) {
  const auto table = TRY(open(settings));
  TRY(check_horizon(*table, selection));
  const std::vector<std::string> order = order_of(selection.view);
  const auto shown = columns_of(*table, settings, selection);
  const Policy rules = TRY(policy(settings, *table, shown, selection));
  const auto visible = result_columns(rules.presentation(shown), selection);
  Sandbox::Subject subject{&settings, selection, table->snapshot().token};
  for (const auto& column : visible) {
    const bool orders = std::ranges::any_of(
        order, [&](const std::string& one) { return one.substr(0, one.find(' ')) == column.name; });
    if (orders || referenced.may_read(column.name)) subject.columns.push_back(column.name);
  }
  const std::vector<Condition> conditions =
      safe_conditions(visible, referenced, values, options_.time_zone == "UTC");
  for (const Condition& one : conditions)
    subject.conditions += (subject.conditions.empty() ? "" : " AND ") + one.sql();

  // The order that rows are stored in tells of hidden changes, so a copy has an order of its own.
  const auto source = [&](const Sandbox::Subject& copied) -> Result<std::string> {
    const std::string list = list_of(copied.columns);
    return fmt::format("SELECT {} FROM ({}) WHERE {} ORDER BY {}", list,
                       TRY(governed_sql(rules, *table, shown, copied)),
                       copied.conditions.empty() ? "true" : copied.conditions,
                       order.empty() ? "ALL" : join(order) + ", " + list);
  };
  const Sandbox::Copy copy =
      TRY(sandbox_->copy(std::move(subject), stored_bytes(*table), source, watchdog_));
  job.tables.push_back(copy);
  for (const auto& [column, sign, constants] : conditions) {
    if (sign == "=" && column.type.kind != Type::Timestamp)
      job.lookups.push_back({copy->id(), column.name, constants});
  }
  return copy->sql();
}

}  // namespace varve::query
