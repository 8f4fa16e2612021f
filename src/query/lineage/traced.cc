#include "query/lineage/traced.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"

namespace varve::query::lineage {
namespace {

auto named(auto& columns, std::string_view name) {
  return std::ranges::find_if(columns, [&](const OutputColumn& one) {
    return !one.needs_table && same_name(one.name, name);
  });
}

// `parts` are up to two qualifiers, a column, and then members of it.
std::optional<Inputs> column_in(const Traced& from, std::span<const std::string> parts,
                                size_t qualifiers) {
  for (const OutputColumn& column : from.columns) {
    if (!same_name(column.name, parts[qualifiers])) continue;
    if (qualifiers == 0 ? column.needs_table : !same_name(column.table, parts[qualifiers - 1]))
      continue;
    if (qualifiers == 2 && !same_name(column.schema, parts[0])) continue;
    Inputs inputs;
    add(inputs, column.inputs,
        parts.size() > qualifiers + 1 ? Kind::Transformation : Kind::Identity);
    return inputs;
  }
  return {};
}

// A table's name alone is a struct of its row.
std::optional<Inputs> row_in(const Traced& from, std::string_view table) {
  std::optional<Inputs> inputs;
  for (const OutputColumn& column : from.columns) {
    if (!same_name(column.table, table)) continue;
    add(inputs ? *inputs : inputs.emplace(), column.inputs, Kind::Transformation);
  }
  return inputs;
}

// Unqualified, a shared column is the left side's, the right's in a RIGHT join, and either in FULL.
void share(Traced& left, Traced& right, const std::string& name, std::string_view type) {
  const std::string step[] = {"USING (" + name + ")"};
  OutputColumn shared{name};
  for (Traced* side : {&left, &right}) {
    const Inputs* inputs = side->find(name);
    if (inputs == nullptr) continue;
    add(left.rows, *inputs, Kind::Join, step);
    if (type == "FULL" || (type == "RIGHT") == (side == &right)) add(shared.inputs, *inputs);
  }
  if (const auto own = named(right.columns, name); own != right.columns.end())
    own->needs_table = true;
  const auto own = named(left.columns, name);
  if (own != left.columns.end()) {
    if (type != "FULL" && type != "RIGHT") return;
    own->needs_table = true;
  }
  left.columns.insert(own, std::move(shared));
}

}  // namespace

bool same_name(std::string_view a, std::string_view b) { return ascii_lower(a) == ascii_lower(b); }

const Inputs* Traced::find(std::string_view name) const {
  const auto found = named(columns, name);
  if (found != columns.end()) return &found->inputs;
  return untraced.empty() ? nullptr : &untraced;
}

void Traced::absorb(const Traced& other) {
  add(rows, other.rows);
  add(tables, other.tables);
  add(untraced, other.untraced);
}

void Traced::rename(std::span<const std::string> names) {
  if (names.empty()) return;
  if (!untraced.empty()) *this = obscured("columns that are renamed by position");
  for (size_t i = 0; i < names.size() && i < columns.size(); ++i) columns[i].name = names[i];
}

void Traced::qualify(const std::string& schema, const std::string& table) {
  for (OutputColumn& column : columns) {
    column.schema = schema;
    column.table = table;
  }
}

Traced Traced::obscured(const std::string& cause) const {
  Traced result{.rows = rows, .tables = tables, .untraced = untraced};
  add(result.untraced, tables, Kind::Unknown, {&cause, 1});
  if (result.untraced.empty()) result.untraced = {unknown(cause)};
  return result;
}

Traced joined(Traced left, Traced right, std::string_view type,
              std::span<const std::string> shared) {
  for (const std::string& name : shared) share(left, right, name, type);
  if (type == "SEMI" || type == "ANTI") {
    add(left.rows, right.rows);
    return left;
  }
  left.absorb(right);
  left.columns.append_range(right.columns);
  return left;
}

Traced combined(Traced left, const Traced& right, std::string_view type, bool keeps_duplicates) {
  const bool by_name = type == "UNION_BY_NAME";
  const std::string step[] = {by_name ? "UNION" : std::string(type)};
  if (!left.untraced.empty() || !right.untraced.empty() ||
      (!by_name && left.columns.size() != right.columns.size())) {
    left.absorb(right);
    return left.obscured(step[0]);
  }
  for (size_t i = 0; i < right.columns.size(); ++i) {
    const OutputColumn& column = right.columns[i];
    const auto same = by_name ? named(left.columns, column.name)
                              : std::next(left.columns.begin(), static_cast<ptrdiff_t>(i));
    if (same == left.columns.end()) {
      left.columns.push_back(column);
    } else if (type != "EXCEPT") {
      add(same->inputs, column.inputs);
    } else {
      add(left.rows, column.inputs, Kind::Filter, step);
    }
  }
  const Kind role = type.starts_with("UNION") ? Kind::Grouping : Kind::Filter;
  if (role == Kind::Filter || !keeps_duplicates) {
    for (const OutputColumn& column : left.columns) add(left.rows, column.inputs, role, step);
  }
  add(left.rows, right.rows);
  if (type != "EXCEPT") add(left.tables, right.tables);
  return left;
}

std::optional<Inputs> Frame::resolve(std::span<const std::string> parts) const {
  if (std::ranges::contains(parameters, ascii_lower(parts[0]), ascii_lower)) return Inputs();
  if (from != nullptr) {
    for (size_t count = std::min<size_t>(parts.size(), 3); count > 0; --count) {
      if (auto inputs = column_in(*from, parts, count - 1)) return inputs;
    }
    if (!from->untraced.empty()) return from->untraced;
    if (auto inputs = parts.size() == 1 ? row_in(*from, parts[0]) : std::nullopt) return inputs;
  }
  if (auto inputs = selected != nullptr ? column_in(*selected, parts, 0) : std::nullopt)
    return inputs;
  return outer != nullptr ? outer->resolve(parts) : std::nullopt;
}

const Traced* Frame::cte(std::string_view name) const {
  for (const auto& [own, traced] : ctes | std::views::reverse) {
    if (same_name(own, name)) return &traced;
  }
  return outer != nullptr ? outer->cte(name) : nullptr;
}

}  // namespace varve::query::lineage
