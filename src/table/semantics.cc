#include "table/semantics.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "table/identity.h"

namespace varve::table {
namespace {

// Names compare as the columns that they stand for: in no order, and through aliases.
std::set<std::string> name_set(std::span<const std::string> names, const config::Table& settings) {
  std::set<std::string> folded;
  for (const std::string& name : names) folded.insert(fold_name(settings.resolve_alias(name)));
  return folded;
}

bool is_same_rule(std::string_view was, std::string_view now,
                  std::span<const SchemaVersion> schemas, const config::Table& settings) {
  if (trim(was) == trim(now)) return true;
  const ColumnLives columns(schemas, settings);
  return columns.plain_rule(was) == columns.plain_rule(now);
}

// Returns the name of a column whose `from` was added, changed or taken away.
std::optional<std::string> derived_otherwise(std::span<const SchemaVersion> schemas,
                                             const config::Table& settings) {
  const auto &was = schemas.back().semantics.derived, &now = settings.semantics.derived;
  if (was == now) return {};
  const ColumnLives columns(schemas, settings);
  const auto plain = [&](const auto& derived) {
    return std::pair(fold_name(settings.resolve_alias(derived.first)),
                     columns.plain_rule(derived.second));
  };
  for (const auto& [these, those] : {std::pair(&was, &now), {&now, &was}}) {
    for (const auto& derived : *these) {
      if (!std::ranges::contains(*those, plain(derived), plain)) return derived.first;
    }
  }
  return {};
}

Type type_today(const TableColumn& column, const config::Table& settings) {
  return settings.declared_type(settings.resolve_alias(column.name)).value_or(Type{});
}

}  // namespace

std::optional<std::string> changed_semantics(std::span<const SchemaVersion> schemas,
                                             const config::Table& settings) {
  // A table with no layout has loaded no file that has a row.
  if (schemas.empty() || schemas.back().layouts.empty()) return {};
  const config::TableSemantics &was = schemas.back().semantics, &now = settings.semantics;
  const auto differ = [&](std::span<const std::string> a, std::span<const std::string> b) {
    return name_set(a, settings) != name_set(b, settings);
  };
  if (was.mode != now.mode) return "mode";
  if (was.is_debezium != now.is_debezium) return "envelope";
  if (differ(was.key, now.key)) return "key";
  if (differ({&was.time, 1}, {&now.time, 1})) return "time";
  const auto own_name = [&](const std::string& name) {
    return fold_name(settings.resolve_alias(name));
  };
  if (!std::ranges::equal(was.stated_sequence(), now.stated_sequence(), {}, own_name, own_name))
    return "sequence";
  if (!is_same_rule(was.deleted, now.deleted, schemas, settings)) return "deleted";
  if (!is_same_rule(was.truncated, now.truncated, schemas, settings)) return "truncated";
  if (was.partial_updates != now.partial_updates) return "partial_updates";
  if (!std::ranges::is_permutation(was.unchanged_values, now.unchanged_values))
    return "unchanged_values";
  if (differ(was.exclude, now.exclude) || differ(was.hidden, now.hidden)) return "exclude";
  if (was.timed_deliveries != now.timed_deliveries) return "valid_time";
  if (const auto column = derived_otherwise(schemas, settings))
    return "the `from` of " + in_quotes(*column);

  std::set<std::string> names;
  for (const TableColumn& column : schemas.back().columns) {
    if (!names.insert(fold_name(settings.resolve_alias(column.name))).second)
      return "aliases, which join two loaded columns";
    const Type type = type_today(column, settings);
    // A stored date would become midnight in UTC, and the same date in a file local midnight.
    const bool is_local = column.type.kind == Type::Date && !settings.reading.time_zone.empty();
    if (type == column.type || (widens(column.type, type) && !is_local)) continue;
    return fmt::format("the type of {}, from {} to {}", in_quotes(column.name), column.type.name(),
                       type.name());
  }
  return {};
}

std::vector<std::string> alterations(const SchemaVersion& schema, const config::Table& settings) {
  std::vector<std::string> phrases;
  if (schema.layouts.empty()) return phrases;
  const auto note_rename = [&](const std::string& was) {
    const std::string name = settings.resolve_alias(was);
    if (name != was) phrases.push_back(in_quotes(was) + " is renamed to " + in_quotes(name));
    return name;
  };
  for (const TableColumn& column : schema.columns) {
    const std::string name = note_rename(column.name);
    if (const Type type = type_today(column, settings); widens(column.type, type))
      phrases.push_back(fmt::format("{} is widened to {}", in_quotes(name), type.name()));
  }
  std::ranges::for_each(schema.semantics.exclude, note_rename);
  if (trim(schema.semantics.deleted) != trim(settings.semantics.deleted))
    phrases.emplace_back("`deleted` is spelled anew");
  if (trim(schema.semantics.truncated) != trim(settings.semantics.truncated))
    phrases.emplace_back("`truncated` is spelled anew");
  return phrases;
}

Status check_semantics(std::span<const SchemaVersion> schemas, const config::Table& settings) {
  const auto setting = changed_semantics(schemas, settings);
  if (!setting) return {};
  const std::string name = settings.name.text();
  return fail(
      usage_error("changed-meaning", name + " was loaded under other settings: " + *setting,
                  "undo the change, or read the lake again with `varve rebuild " + name + "`")
          .at(settings.file, settings.line));
}

}  // namespace varve::table
