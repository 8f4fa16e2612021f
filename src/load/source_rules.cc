#include "load/source_rules.h"

#include <algorithm>

#include "base/origin.h"
#include "base/text.h"
#include "load/layouts.h"
#include "table/semantics.h"

namespace varve::load {
namespace {

// A schema version that waits for a rebuild says nothing of the columns that a file should have.
table::SchemaVersion schema_in_force(const config::Table& settings, const table::Table& table) {
  const bool is_in_force =
      !table.schemas().empty() && !table::changed_semantics(table.schemas(), settings);
  return is_in_force ? table.schemas().back() : table::SchemaVersion();
}

// Tells whether the settings name an origin column. That is added at landing, so no source file has
// it.
bool needs_an_origin(const config::Table& settings) {
  std::vector<std::string> names = settings.semantics.key;
  names.append_range(settings.semantics.ordering_columns());
  for (const auto& [name, type] : settings.columns) names.push_back(name);
  return std::ranges::any_of(names, origin::is_column, fold_name);
}

}  // namespace

SourceRules::SourceRules(const config::Table& settings, const table::Table& table)
    : registry_(settings, table.schemas()),
      parsing_{settings, read_options(settings, table.schema_at(kForever)), registry_},
      schema_(registry_.altered(schema_in_force(settings, table))),
      has_loaded_(has_had_rows(schema_)) {}

Result<std::unique_ptr<SourceRules>> SourceRules::open(const table::Workspace& workspace,
                                                       const config::Table& settings) {
  const table::Table table = TRY(table::Table::find(workspace.history, settings));
  std::unique_ptr<SourceRules> rules(new SourceRules(settings, table));
  TRY(rules->parsing_.prepare(table, TRY(table::read_ledger(table))));
  return rules;
}

std::optional<Target> SourceRules::target_of(std::string_view name_in_file) const {
  Target target = parsing_.registry.target(name_in_file);
  const auto name_of = [](const Column& column) { return fold_name(column.name); };
  if (target.column.id == 0 &&
      !std::ranges::contains(parsing_.rules.columns(), target.folded, name_of))
    return {};
  return target;
}

// In a table with a key, a column that a file lacks would take the place of a row's value. Without
// one, nothing is lost by taking the union.
bool SourceRules::keeps_columns() const {
  const config::Table& settings = parsing_.table;
  return (!settings.semantics.key.empty() || settings.states_on_schema_change) &&
         !needs_an_origin(settings);
}

Status SourceRules::check_columns(std::span<const Target> in_file, const Leeway& leeway) const {
  if (!keeps_columns()) return check_former_names(in_file);
  const std::lock_guard lock(mutex_);
  return admit_columns(schema_, parsing_.table, parsing_.table.name.table, in_file, leeway);
}

Status SourceRules::check_header(const formats::RecordFile& file) const {
  std::vector<Target> targets;
  for (uint32_t column = 0; column < file.column_count(); ++column)
    targets.push_back(parsing_.registry.target(file.column_name(column)));
  return check_columns(targets, {});
}

bool SourceRules::judges_whole_file(bool has_header) const {
  const config::Table& settings = parsing_.table;
  if (!has_header && registry_.lives().has_former_names()) return true;
  if (needs_an_origin(settings)) return false;
  const bool has_fixed_columns =
      !settings.evolve && (has_loaded_ || settings.states_on_schema_change);
  return settings.states_max_bad_records || (!has_header && keeps_columns() && has_fixed_columns);
}

Status SourceRules::judge(Survey& survey, const FileOpener& open) const {
  TRY(Status(survey.names));
  if (parsing_.table.states_max_bad_records && !needs_an_origin(parsing_.table)) {
    TRY(judge_records(parsing_.table, open, survey.bad_records));
    TRY(Status(survey.status));
  }
  // A damaged file may have its other columns in the part that is lost.
  return survey.columns.empty() || !survey.status ? Status()
                                                  : check_columns(survey.columns, survey.leeway);
}

}  // namespace varve::load
