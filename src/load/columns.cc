#include "load/columns.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "base/origin.h"
#include "base/text.h"
#include "config/toml.h"
#include "formats/text/encoding.h"
#include "load/layouts.h"
#include "table/layout.h"

namespace varve::load {
namespace {

bool is_declared(const Target& target, const config::Table& table) {
  return std::ranges::contains(table.semantics.key, target.folded, fold_name) ||
         std::ranges::contains(table.columns, target.folded,
                               [](const auto& column) { return fold_name(column.first); });
}

Status check_names(const config::Table& table, std::span<const Target> in_file) {
  std::set<std::string_view> seen;
  for (const Target& target : in_file) {
    if (target.column.id == 0) continue;
    const std::string& name = target.column.name;
    if (is_reserved(target.folded, table)) {
      return fail(
          data_error("reserved-column", "Varve has its own column named " + in_quotes(name),
                     fmt::format("rename it with aliases = {{ source{} = [{}] }}, or exclude it",
                                 target.folded, config::toml_string(name))));
    }
    if (seen.insert(target.folded).second) continue;
    return fail(named_twice(target.column));
  }
  return {};
}

bool is_marker(const std::string& name, const Leeway& leeway) {
  return std::ranges::contains(leeway.markers, fold_name(name),
                               [](const Column& column) { return fold_name(column.name); });
}

Status check_declared(const config::Table& table, bool all_declared,
                      std::span<const Target> in_file, const Leeway& leeway) {
  std::vector<std::string> needed = table.semantics.key, names;
  // A write by SQL cannot give a hidden column.
  const bool is_written = std::ranges::contains(in_file, origin::kUser, &Target::folded);
  for (const std::string& name : table.vital_columns()) {
    if (!is_written || !table.semantics.hides(name)) needed.push_back(name);
  }
  const size_t vital = needed.size();
  for (const auto& [name, type] : table.columns) {
    const bool excluded =
        std::ranges::contains(table.semantics.exclude, fold_name(name), fold_name);
    if (all_declared && !excluded && !is_marker(name, leeway)) needed.push_back(name);
  }
  for (const Target& target : in_file) names.push_back(target.column.name);
  for (size_t i = 0; i < needed.size(); ++i) {
    if (std::ranges::contains(in_file, fold_name(needed[i]), &Target::folded)) continue;
    return fail(data_error(
        "missing-column", "it has no column " + in_quotes(needed[i]) + ", which varve.toml names",
        suggest(needed[i], names,
                i < vital ? "if it was renamed, say so in 'aliases'"
                          : "if it was renamed, say so in 'aliases'; if it comes and goes, set "
                            "on_schema_change = \"evolve\"")));
  }
  return {};
}

Status check_layout(const table::SchemaVersion& schema, const std::vector<ColumnId>& layout,
                    std::span<const Target> in_file, const config::Table& table,
                    const Leeway& leeway) {
  const bool may_lack = leeway.only_deletes || table.semantics.partial_updates;
  const auto may_come = [&](const Target& target) {
    // A write by SQL has no hidden column, and may be all that the table has left.
    return target.is_hidden || is_marker(target.folded, leeway) ||
           (table.semantics.partial_updates && is_declared(target, table));
  };
  std::vector<std::string> added, missing, changes;
  std::set<ColumnId> present;
  for (const Target& target : in_file) {
    const table::TableColumn& column = target.column;
    present.insert(column.first_id());
    if (column.id != 0 && !std::ranges::binary_search(layout, column.first_id()) &&
        !may_come(target)) {
      added.push_back(in_quotes(column.name));
    }
  }
  for (const table::TableColumn& column : schema.columns) {
    if (may_lack || origin::is_column(fold_name(column.name)) || is_marker(column.name, leeway))
      continue;
    if (std::ranges::binary_search(layout, column.first_id()) &&
        !present.contains(column.first_id())) {
      missing.push_back(in_quotes(column.name));
    }
  }
  if (!added.empty()) changes.push_back("adds " + join(added));
  if (!missing.empty()) changes.push_back("lacks " + join(missing));
  if (changes.empty()) return {};
  return fail(data_error("changed-columns",
                         "the columns changed (rule 3): it " + join(changes, " and "),
                         "set on_schema_change = \"evolve\" to take them, or name a renamed column "
                         "in 'aliases'"));
}

}  // namespace

bool is_reserved(const std::string& folded, const config::Table& table) {
  constexpr std::string_view kNames[] = {"_valid_from", "_valid_to", "_system_from", "_system_to",
                                         "_file",       "_record",   "_op",          "_changed"};
  const bool has_owner = !table.owner.empty() || !table.owner_column.empty();
  return std::ranges::contains(kNames, folded) || (folded == "_owner" && has_owner);
}

Error named_twice(const Column& column) {
  return data_error("repeated-column", "two of its columns stand for " + in_quotes(column.name),
                    "remove one from the file, or from 'aliases'");
}

ColumnRegistry::ColumnRegistry(const config::Table& table,
                               std::span<const table::SchemaVersion> schemas,
                               const table::SchemaVersion* unstored)
    : table_(table), lives_(schemas, table) {
  for (const table::ColumnLife& life : lives_.all()) {
    know(life.last.name);
    for (const std::string& name : life.last.former_names) know(name);
  }
  for (const std::string& name : table.semantics.key) know(name);
  for (const std::string& name : table.semantics.exclude) know(name);
  for (const auto& [name, type] : table.columns) know(name);
  for (const auto& [name, aliases] : table.aliases) {
    know(name);
    for (const std::string& alias : aliases) know(alias);
  }
  for (const Column& column : table::stored_columns(schemas)) next_id_ = column.id + 1;
  if (unstored == nullptr && schemas.empty()) return;
  const table::SchemaVersion& last = unstored != nullptr ? *unstored : schemas.back();
  for (const Column& column : last.columns) next_id_ = std::max(next_id_, column.id + 1);
  for (table::TableColumn column : last.columns) {
    know(column.name);
    column.name = table.resolve_alias(column.name);
    const Type type = table.declared_type(column.name).value_or(Type{});
    if (widens(column.type, type)) {
      column.narrower = column.forms();
      column.id = next_id_++;
      column.type = type;
    }
    if (column.type == type) columns_[fold_name(column.name)] = column;
  }
}

table::SchemaVersion ColumnRegistry::altered(table::SchemaVersion stored) const {
  stored.semantics = table_.semantics;
  for (table::TableColumn& column : stored.columns) {
    const std::string name = table_.resolve_alias(column.name);
    if (const auto today = columns_.find(fold_name(name)); today != columns_.end())
      column = today->second;
    column.name = name;
  }
  return stored;
}

void ColumnRegistry::know(std::string_view name) { spellings_[fold_case(name)].emplace_back(name); }

// A name that the table knows stands for itself, so columns that are stored apart stay apart. Any
// other stands for the first that differs from it only in case.
std::string ColumnRegistry::known_spelling(std::string_view name) {
  const std::lock_guard lock(mutex_);
  std::vector<std::string>& known = spellings_[fold_case(name)];
  if (known.empty()) known.emplace_back(name);
  return std::ranges::contains(known, fold_name(name), fold_name) ? std::string(name)
                                                                  : known.front();
}

Target ColumnRegistry::target(std::string_view spelling) {
  const std::string name_in_file = known_spelling(spelling);
  const config::TableSemantics& semantics = table_.semantics;
  // A column that the table does not store has no rows to mix up, so its former names need no
  // alias.
  const table::ColumnLife* life = lives_.find(name_in_file);
  const bool is_stored = life != nullptr && life->is_current;
  std::string name = table_.resolve_alias(name_in_file);
  if (!is_stored && !table_.mentions(name) &&
      fold_name(lives_.present_name(name)) != fold_name(name))
    name = lives_.present_name(name);
  const Type type = table_.declared_type(name).value_or(Type{});
  Target target{.folded = fold_name(name), .in_file = fold_name(name_in_file)};
  target.column = {{0, std::move(name), type}};
  target.spelling = table_.reading.spelling_of(target.folded);
  target.is_origin = origin::is_column(target.folded);
  if (target.folded == origin::kSpelling) return target;
  if (target.is_origin && semantics.mode == config::Mode::Snapshot && !is_declared(target, table_))
    return target;
  if (std::ranges::contains(semantics.exclude, target.folded, fold_name)) return target;

  target.is_key = std::ranges::contains(semantics.key, target.folded, fold_name);
  target.has_other_names =
      !formats::is_ascii(spelling) || !formats::is_ascii(name_in_file) ||
      std::ranges::contains(table_.aliases | std::views::keys, target.folded, fold_name);
  target.orders = std::ranges::contains(semantics.ordering_columns(), target.folded, fold_name);
  target.is_vital = std::ranges::contains(table_.vital_columns(), target.folded, fold_name);
  target.is_hidden = semantics.hides(target.folded);
  const table::ColumnLife* renamed = lives_.renamed_from(target.folded);
  if (renamed != nullptr && target.in_file == target.folded && !is_declared(target, table_))
    target.renamed_to = lives_.present_name(*renamed);

  const std::lock_guard lock(mutex_);
  const auto [known, is_new] = columns_.try_emplace(target.folded, target.column);
  if (is_new) known->second.id = next_id_++;
  target.column.id = known->second.id;
  target.column.narrower = known->second.narrower;
  target.column.former_names = known->second.former_names;
  return target;
}

Error under_former_name(const Target& target) {
  const std::string &former = target.column.name, &present = target.renamed_to;
  return data_error(
      "changed-columns",
      fmt::format("the columns changed (rule 3): it has {}, which was renamed to {}",
                  in_quotes(former), in_quotes(present)),
      fmt::format("put aliases = {{ {} = [{}] }} back; or, if this is another column, declare it",
                  config::toml_string(present), config::toml_string(former)));
}

Status check_former_names(std::span<const Target> in_file) {
  for (const Target& target : in_file) {
    if (!target.renamed_to.empty() &&
        !std::ranges::contains(in_file, fold_name(target.renamed_to), &Target::folded))
      return fail(under_former_name(target));
  }
  return {};
}

bool columns_may_vary(const config::Table& table, std::span<const Target> in_file) {
  // Which ingested records share a file is chance, and so are that file's columns.
  return table.evolve || std::ranges::any_of(in_file, &Target::is_origin);
}

Status admit_columns(table::SchemaVersion& schema, const config::Table& table,
                     const std::string& table_name, std::span<const Target> in_file,
                     const Leeway& leeway) {
  TRY(check_names(table, in_file));
  TRY(check_former_names(in_file));
  const bool evolve = columns_may_vary(table, in_file);
  const auto known = schema.layouts.find(table_name);
  const bool is_first = known == schema.layouts.end();
  if (!evolve && !is_first) TRY(check_layout(schema, known->second, in_file, table, leeway));
  const bool is_whole = !evolve && !table.semantics.partial_updates;
  if (!leeway.only_deletes)
    TRY(check_declared(table, is_whole && table_name == table.name.table, in_file, leeway));

  std::vector<ColumnId>& layout =
      schema.layouts[leeway.only_deletes ? layout_of_deletes(table_name) : table_name];
  for (const Target& target : in_file) {
    const ColumnId id = target.column.first_id();
    if (id == 0 || std::ranges::binary_search(layout, id)) continue;
    layout.insert(std::ranges::lower_bound(layout, id), id);
    if (!std::ranges::contains(schema.columns, id, &table::TableColumn::first_id))
      schema.columns.push_back(target.column);
  }
  return {};
}

}  // namespace varve::load
