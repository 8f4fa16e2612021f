#include "table/identity.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "duck/token_tree.h"

namespace varve::table {
namespace {

std::string own_name(const config::Table& settings, std::string_view name) {
  return fold_name(settings.resolve_alias(name));
}

}  // namespace

void ColumnLinker::remember(const SchemaVersion& schema) {
  excluded_names_ = schema.excluded_names;
  for (const TableColumn& column : schema.columns) {
    by_id_[column.first_id()] = &column;
    by_name_[own_name(settings_, column.name)] = &column;
  }
}

void ColumnLinker::link(SchemaVersion& schema) const {
  std::set<ColumnId> taken;
  const auto inherit = [&](TableColumn& column, const auto& earlier, const auto& key) {
    const auto found = earlier.find(key);
    if (found == earlier.end() || !taken.insert(found->second->identity).second) return false;
    column.identity = found->second->identity;
    column.first_name = found->second->first_name;
    column.former_names = found->second->former_names;
    column.former_names.push_back(fold_name(found->second->name));
    return true;
  };
  std::vector<TableColumn*> stored_anew;
  for (TableColumn& column : schema.columns) {
    if (!inherit(column, by_id_, column.first_id())) stored_anew.push_back(&column);
  }
  for (TableColumn* column : stored_anew) {
    if (inherit(*column, by_name_, own_name(settings_, column->name))) continue;
    column->identity = column->first_id();
    column->first_name = column->name;
  }
  for (TableColumn& column : schema.columns) {
    const std::string own = fold_name(column.name);
    std::set<std::string> former(column.former_names.begin(), column.former_names.end());
    former.insert_range(settings_.spellings(own));
    former.erase(own);
    column.former_names.assign_range(former);
  }
  link_excluded(schema);
}

void ColumnLinker::link_excluded(SchemaVersion& schema) const {
  schema.excluded_names = excluded_names_;
  for (auto& [former, name] : schema.excluded_names) name = settings_.resolve_alias(name);
  for (const std::string& name : schema.semantics.exclude) {
    for (const std::string& alias : settings_.spellings(fold_name(name)))
      schema.excluded_names[alias] = name;
  }
  std::erase_if(schema.excluded_names, [&](const auto& one) {
    return one.first == fold_name(one.second) || schema.find(one.first) != nullptr;
  });
}

bool ColumnLife::is_named(std::string_view name) const {
  return std::ranges::contains(names, fold_name(name));
}

bool ColumnLife::has_had_name(std::string_view name) const {
  return is_named(name) || std::ranges::binary_search(last.former_names, fold_name(name));
}

ColumnLife unstored_column(const config::Table& settings, const std::string& name) {
  const Type type = settings.declared_type(settings.resolve_alias(name)).value_or(Type{});
  return {.last = {{0, name, type}, {}, 0, name},
          .names = settings.spellings(own_name(settings, name))};
}

ColumnLives::ColumnLives(std::span<const SchemaVersion> schemas, const config::Table& settings)
    : settings_(settings) {
  const SchemaVersion declared = schemas.empty() ? declared_schema(settings) : SchemaVersion();
  if (schemas.empty()) schemas = {&declared, 1};
  excluded_names_ = schemas.back().excluded_names;
  for (size_t i = schemas.size(); i-- > 0;) {
    for (const TableColumn& column : schemas[i].columns) meet(column, i, i + 1 == schemas.size());
  }
  for (size_t i = 0; i < lives_.size(); ++i) {
    for (const std::string& former : lives_[i].last.former_names) {
      const std::string name = own_name(settings, former);
      // A name that was only ever an alias is in no schema version.
      if (by_name_.try_emplace(name, Holder{i}).second)
        lives_[i].names.append_range(settings.spellings(name));
      if (lives_[i].is_current && name != own_name(settings, lives_[i].last.name))
        renamed_.try_emplace(name, i);
    }
  }
}

// Schema versions are met from the latest back.
void ColumnLives::meet(const TableColumn& column, size_t schema, bool is_current) {
  const std::string name = own_name(settings_, column.name);
  auto holder = by_name_.find(name);
  auto [known, is_new] = by_identity_.try_emplace(column.identity, lives_.size());
  if (is_new) {
    // An alias that came too late for the stored identities still joins a column to its successor.
    const bool is_joined = holder != by_name_.end() && name != fold_name(column.name) &&
                           lives_[holder->second.life].first_schema > schema;
    if (is_joined) known->second = holder->second.life;
    if (!is_joined)
      lives_.push_back({.last = column, .last_schema = schema, .is_current = is_current});
  }
  ColumnLife& life = lives_[known->second];
  life.first_schema = schema;
  if (holder == by_name_.end())
    holder = by_name_.emplace(name, Holder{known->second, schema}).first;
  // Two columns of one schema version both have the name if an alias joins them.
  if (holder->second.schema == schema && !std::ranges::contains(life.names, name))
    life.names.append_range(settings_.spellings(name));
}

const ColumnLife* ColumnLives::find(std::string_view name) const {
  const auto holder = by_name_.find(own_name(settings_, name));
  return holder == by_name_.end() ? nullptr : &lives_[holder->second.life];
}

std::string ColumnLives::present_name(std::string_view name) const {
  const auto excluded = excluded_names_.find(own_name(settings_, name));
  if (excluded != excluded_names_.end()) name = excluded->second;
  const ColumnLife* life = find(name);
  return life != nullptr ? present_name(*life) : settings_.resolve_alias(name);
}

const ColumnLife* ColumnLives::renamed_from(std::string_view name) const {
  const auto found = renamed_.find(own_name(settings_, name));
  return found == renamed_.end() ? nullptr : &lives_[found->second];
}

std::vector<std::string> ColumnLives::plain_rule(std::string_view sql) const {
  const duck::TokenTree tokens(sql);
  std::vector<std::string> plain;
  for (size_t i = 0; i < tokens.size(); ++i) {
    const bool may_be_column = tokens[i].is_name() && !tokens[i + 1].is("(");
    plain.push_back(may_be_column ? fold_name(present_name(tokens[i].unquoted()))
                                  : std::string(tokens[i].text));
  }
  return plain;
}

}  // namespace varve::table
