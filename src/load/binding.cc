#include "load/binding.h"

#include <fmt/format.h>

#include "base/text.h"
#include "config/config.h"
#include "load/columns.h"
#include "load/derivations.h"
#include "load/gate/gate.h"

namespace varve::load {
namespace {

Error rule_error(const config::Table& settings, std::string message, std::string hint) {
  return usage_error("bad-config", std::move(message), std::move(hint))
      .at(settings.file, settings.line);
}

}  // namespace

Status check_present_names(const Rules& rules, const table::ColumnLives& columns,
                           const config::Table& settings) {
  for (const Column& column : rules.columns()) {
    const table::ColumnLife* renamed = columns.renamed_from(column.name);
    if (renamed == nullptr || renamed != columns.find(column.name) ||
        settings.mentions(column.name))
      continue;
    return fail(
        rule_error(settings,
                   fmt::format("a rule mentions {}, which was renamed to {}",
                               in_quotes(column.name), in_quotes(columns.present_name(*renamed))),
                   "use the present name in the rule"));
  }
  return {};
}

Result<std::vector<Error>> bind_rules(const table::Table& table, const config::Table& settings) {
  const Rules rules = TRY(Rules::compile(settings));
  if (const auto deriver = make_deriver(settings)) TRY(deriver->plan());
  std::vector<Error> warnings;
  if (table.schemas().empty() || table.schemas().back().layouts.empty()) {
    TRY(Gate::open(settings));
    return warnings;
  }
  const ColumnRegistry registry(settings, table.schemas());
  const table::SchemaVersion schema = registry.altered(table.schemas().back());
  TRY(check_present_names(rules, registry.lives(), settings));
  TRY(rules.check_columns(schema));
  if (const auto gate = TRY(Gate::open(settings))) TRY(gate->bind(schema));
  const std::string& owner = settings.owner_column;
  if (!owner.empty() && registry.lives().find(owner) == nullptr && !settings.mentions(owner)) {
    const Error unknown =
        rule_error(settings, "owner_column is " + in_quotes(owner) + ", which is not a column",
                   "mend the name, or declare a column that is yet to come");
    if (!settings.evolve) return fail(unknown);
    warnings.push_back(unknown);
  }
  for (const Column& column : rules.columns()) {
    if (schema.find(column.name) != nullptr || settings.mentions(column.name)) continue;
    warnings.push_back(rule_error(
        settings,
        "a rule mentions " + in_quotes(column.name) + ", which no file has had, so it is NULL",
        "mend the name, or declare a column that is yet to come"));
  }
  return warnings;
}

}  // namespace varve::load
