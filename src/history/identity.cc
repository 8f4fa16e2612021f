#include "history/identity.h"

#include <algorithm>
#include <set>

#include "base/text.h"

namespace varve::history {
namespace {

std::string own_name(const config::Table& settings, std::string_view name) {
  return fold_name(settings.resolve_alias(name));
}

// `own` and each of its aliases, folded.
std::vector<std::string> spellings(const config::Table& settings, const std::string& own) {
  std::vector<std::string> names = {own};
  for (const auto& [column, aliases] : settings.aliases) {
    if (fold_name(column) != own) continue;
    for (const std::string& alias : aliases) names.push_back(fold_name(alias));
  }
  return names;
}

}  // namespace

void ColumnLinker::remember(const Shape& shape) {
  for (const TableColumn& column : shape.columns) {
    by_id_[column.first_id()] = &column;
    by_name_[own_name(settings_, column.name)] = &column;
  }
}

void ColumnLinker::link(Shape& shape) const {
  std::set<ColumnId> taken;
  const auto inherit = [&](TableColumn& column, const auto& earlier, const auto& key) {
    const auto found = earlier.find(key);
    if (found == earlier.end() || !taken.insert(found->second->identity).second) return false;
    column.identity = found->second->identity;
    column.first_name = found->second->first_name;
    return true;
  };
  std::vector<TableColumn*> stored_anew;
  for (TableColumn& column : shape.columns) {
    if (!inherit(column, by_id_, column.first_id())) stored_anew.push_back(&column);
  }
  for (TableColumn* column : stored_anew) {
    if (inherit(*column, by_name_, own_name(settings_, column->name))) continue;
    column->identity = column->first_id();
    column->first_name = column->name;
  }
}

bool ColumnLife::is_named(std::string_view name) const {
  return std::ranges::contains(names, fold_name(name));
}

ColumnLife unstored_column(const config::Table& settings, const std::string& name) {
  const Type type = settings.declared_type(settings.resolve_alias(name)).value_or(Type{});
  return {.last = {{0, name, type}, {}, 0, name},
          .names = spellings(settings, own_name(settings, name))};
}

ColumnLives::ColumnLives(std::span<const Shape> shapes, const config::Table& settings)
    : settings_(settings) {
  const Shape declared = shapes.empty() ? declared_shape(settings) : Shape();
  if (shapes.empty()) shapes = {&declared, 1};
  for (size_t i = shapes.size(); i-- > 0;) {
    for (const TableColumn& column : shapes[i].columns) meet(column, i, i + 1 == shapes.size());
  }
}

// Shapes are met from the latest back.
void ColumnLives::meet(const TableColumn& column, size_t shape, bool is_current) {
  const std::string name = own_name(settings_, column.name);
  auto holder = by_name_.find(name);
  auto [known, is_new] = by_identity_.try_emplace(column.identity, lives_.size());
  if (is_new) {
    // An alias that came too late for the stored identities still joins a column to its successor.
    const bool is_joined = holder != by_name_.end() && name != fold_name(column.name) &&
                           lives_[holder->second.life].first_shape > shape;
    if (is_joined) known->second = holder->second.life;
    if (!is_joined)
      lives_.push_back({.last = column, .last_shape = shape, .is_current = is_current});
  }
  ColumnLife& life = lives_[known->second];
  life.first_shape = shape;
  if (holder == by_name_.end()) holder = by_name_.emplace(name, Holder{known->second, shape}).first;
  // Two columns of one shape both have the name if an alias joins them.
  if (holder->second.shape == shape && !std::ranges::contains(life.names, name))
    life.names.append_range(spellings(settings_, name));
}

const ColumnLife* ColumnLives::find(std::string_view name) const {
  const auto holder = by_name_.find(own_name(settings_, name));
  return holder == by_name_.end() ? nullptr : &lives_[holder->second.life];
}

std::string ColumnLives::present_name(std::string_view name) const {
  const ColumnLife* life = find(name);
  return life != nullptr ? present_name(*life) : settings_.resolve_alias(name);
}

const ColumnLife* ColumnLives::renamed_from(std::string_view name) const {
  const ColumnLife* life = find(name);
  const bool is_former = life != nullptr && life->is_current &&
                         own_name(settings_, life->last.name) != own_name(settings_, name);
  return is_former ? life : nullptr;
}

}  // namespace varve::history
