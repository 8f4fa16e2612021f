#include "query/policy/policy.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "duck/sql.h"

namespace varve::query {
namespace {

using config::Grant;
using config::Mask;
using duck::identifier;
using history::ShownColumn;
using history::value_name;

constexpr const char* kFrame[] = {"key_high",    "key_low",   "valid_from", "valid_to",
                                  "system_from", "system_to", "file",       "record"};

std::string masked_sql(Mask mask, const std::string& value, std::string_view key) {
  switch (mask) {
    case Mask::Plain:
      return value;
    case Mask::Last4:
      return fmt::format("'****' || right({}, 4)", value);
    // Cut to half its length, the digest cannot be extended into that of another value.
    case Mask::Hash:
      return fmt::format("left(sha256({} || {}), 32)", duck::literal(key), value);
    case Mask::Null:
      return "NULL";
  }
  std::unreachable();
}

// Where one version of some values ends and another starts, the two are one. This counts starts
// and ends, and follows no entity, since the key may be hidden too: the n-th start of some values
// gets their n-th end.
std::string merged_sql(std::string_view visible, std::vector<std::string> values) {
  values.insert(values.end(), {"key_high", "key_low"});
  return fmt::format(
      "WITH points AS (SELECT {1}, moment, sum(step)::BIGINT AS step, "
      "min(file) FILTER (step > 0) AS file, arg_min(record, file) FILTER (step > 0) AS record "
      "FROM (SELECT *, unnest([valid_from, valid_to]) AS moment, unnest([1, -1]) AS step "
      "FROM ({0})) WHERE moment IS NOT NULL GROUP BY {1}, moment), "
      "edges AS (SELECT *, row_number() OVER (PARTITION BY {1}, step > 0 ORDER BY moment) AS n "
      "FROM (SELECT *, unnest(range(abs(step))) FROM points)) "
      "SELECT {1}, min(moment) AS valid_from, min(moment) FILTER (step < 0) AS valid_to, "
      "min(file) FILTER (step > 0) AS file, min(record) FILTER (step > 0) AS record "
      "FROM edges GROUP BY {1}, n",
      visible, join(values));
}

}  // namespace

Policy::Policy(const config::Config& config, const config::User& user, const config::Table& table)
    : user_(&user),
      table_(&table),
      grants_(config.access.grants_on(table.name, user)),
      lineage_(!config.access.grants_on({"varve", "*"}, user).empty()) {}

bool Policy::same_column(std::string_view a, std::string_view b) const {
  return fold_name(table_->resolve_alias(a)) == fold_name(table_->resolve_alias(b));
}

std::optional<Mask> Policy::reveals(const Grant& grant, std::string_view column) const {
  const auto same = [&](const std::string& name) { return same_column(name, column); };
  if (grant.columns && std::ranges::none_of(*grant.columns, same)) return {};
  Mask least = Mask::Plain;
  for (const auto& [name, mask] : grant.masks) {
    if (same(name)) least = std::min(least, mask);
  }
  return least;
}

bool Policy::writes(const Grant& grant, std::string_view column) const {
  return std::ranges::any_of(grant.write,
                             [&](const std::string& name) { return same_column(name, column); });
}

bool Policy::is_plain(std::string_view column) const {
  return std::ranges::all_of(
      grants_, [&](const Grant* grant) { return reveals(*grant, column) == Mask::Plain; });
}

Policy Policy::unmasked(std::span<const ShownColumn> columns) const {
  Policy policy = *this;
  std::erase_if(policy.grants_, [&](const Grant* grant) {
    return std::ranges::any_of(
        columns, [&](const ShownColumn& one) { return reveals(*grant, one.name) != Mask::Plain; });
  });
  return policy;
}

bool Policy::needs_mask_key() const {
  return std::ranges::any_of(grants_, [](const Grant* grant) {
    return std::ranges::contains(grant->masks, Mask::Hash,
                                 [](const auto& one) { return one.second; });
  });
}

std::vector<Mask> Policy::masks_of(std::string_view column) const {
  std::vector<Mask> masks;
  for (const Mask mask : {Mask::Plain, Mask::Last4, Mask::Hash, Mask::Null}) {
    bool for_all_rows = false;
    for (const Grant* grant : grants_) {
      if (reveals(*grant, column) != mask) continue;
      if (!std::ranges::contains(masks, mask)) masks.push_back(mask);
      for_all_rows |= grant->rows.empty();
    }
    if (for_all_rows) break;
  }
  return masks;
}

bool Policy::shows_as_text(std::string_view column) const {
  return std::ranges::any_of(masks_of(column),
                             [](Mask mask) { return mask == Mask::Hash || mask == Mask::Last4; });
}

history::Presentation Policy::presentation(std::span<const ShownColumn> columns) const {
  history::Presentation presentation{.lineage = lineage_};
  for (size_t i = 0; i < columns.size(); ++i) {
    const std::string& name = columns[i].name;
    if (masks_of(name).empty()) continue;
    presentation.own.push_back(
        {name, shows_as_text(name) ? Type{} : columns[i].type, value_name(i)});
  }
  return presentation;
}

std::string Policy::verdict_name(size_t grant) { return fmt::format("g{}", grant); }

// The filters see the columns under the user's names, which may be any; so the versions' own
// columns go by under names that no file's header has.
std::string Policy::judged_sql(std::string_view versions, std::span<const ShownColumn> columns,
                               std::span<const ShownColumn> today,
                               std::span<const RowFilter> filters) const {
  std::vector<std::string> inner;
  std::vector<std::string> outer;
  const auto pass = [&](const std::string& name) {
    inner.push_back(fmt::format("{0} AS \" varve:{0}\"", name));
    outer.push_back(fmt::format("\" varve:{0}\" AS {0}", name));
  };
  for (const char* name : kFrame) pass(name);
  for (size_t i = 0; i < columns.size(); ++i) pass(value_name(i));

  const auto named_sql = [&](const std::string& name) {
    const auto same = [&](const ShownColumn& column) { return same_column(column.name, name); };
    std::string owner = history::owner_sql(*table_, columns);
    if (ascii_lower(name) == "_owner" && !owner.empty()) return owner;
    const auto then = std::ranges::find_if(columns, same);
    const auto now = std::ranges::find_if(today, same);
    return fmt::format("TRY_CAST({} AS {})",
                       then == columns.end() ? "NULL" : value_name(then - columns.begin()),
                       duck::type_name(now == today.end() ? Type{} : now->type));
  };
  std::vector<std::string> given;
  for (size_t g = 0; g < filters.size(); ++g) {
    for (const auto& name : filters[g].columns) {
      if (std::ranges::contains(given, ascii_lower(name))) continue;
      given.push_back(ascii_lower(name));
      inner.push_back(named_sql(name) + " AS " + identifier(name));
    }
    // A filter that fails on a row does not cover it, and tells no one. The volatile `false` keeps
    // the optimiser from moving TRY in among other conditions: see duck::is_try.
    const std::string& sql = filters[g].sql;
    outer.push_back(
        (sql.empty() ? "true" : fmt::format("coalesce(TRY(({}\n)), random() < 0)", sql)) + " AS " +
        verdict_name(g));
  }
  return fmt::format("SELECT {} FROM (SELECT {} FROM ({}))", join(outer), join(inner), versions);
}

std::string Policy::shown_under(Mask mask, std::string_view column) const {
  std::vector<std::string> verdicts;
  for (size_t g = 0; g < grants_.size(); ++g) {
    if (reveals(*grants_[g], column) == mask) verdicts.push_back(verdict_name(g));
  }
  return verdicts.empty() ? "false" : "(" + join(verdicts, " OR ") + ")";
}

std::string Policy::cell_sql(const ShownColumn& column, size_t position,
                             std::string_view mask_key) const {
  std::string value = value_name(position) + (shows_as_text(column.name) ? "::VARCHAR" : "");
  if (is_plain(column.name)) return value;
  std::string sql =
      fmt::format("CASE WHEN {} THEN {}", shown_under(Mask::Plain, column.name), value);
  for (const Mask mask : masks_of(column.name)) {
    if (mask == Mask::Plain) continue;
    sql += fmt::format(" WHEN {} THEN {}", shown_under(mask, column.name),
                       masked_sql(mask, value, mask_key));
  }
  return sql + " END";
}

// Two versions are of one entity only as far as the user can tell: where both show the whole key,
// and show it alike, in the clear or hashed.
std::string Policy::identity_sql() const {
  std::vector<std::string> known = {"true"};
  std::vector<std::string> looks = {"key_low"};
  for (const auto& column : table_->meaning.key) {
    const std::string plain = shown_under(Mask::Plain, column);
    known.push_back(fmt::format("({} OR {} AND NOT {})", plain, shown_under(Mask::Hash, column),
                                shown_under(Mask::Last4, column)));
    looks.push_back(plain);
  }
  return fmt::format(
      "CASE WHEN {0} THEN key_high END AS key_high, CASE WHEN {0} THEN hash({1}) END AS key_low",
      join(known, " AND "), join(looks));
}

std::string Policy::visible_sql(std::string_view judged, std::span<const ShownColumn> columns,
                                const history::Selection& selection,
                                std::string_view mask_key) const {
  std::vector<std::string> values;
  std::string cells;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (masks_of(columns[i].name).empty()) continue;
    values.push_back(value_name(i));
    cells += fmt::format("{} AS {}, ", cell_sql(columns[i], i, mask_key), value_name(i));
  }
  std::string covered = "false";
  for (size_t g = 0; g < grants_.size(); ++g) covered += " OR " + verdict_name(g);
  const std::string visible = fmt::format(
      "SELECT {}{}, valid_from, valid_to, system_from, system_to, file, record FROM ({}) WHERE {}",
      cells, identity_sql(), judged, covered);

  const bool hides_cells = unmasked(columns).grants_.size() < grants_.size();
  const bool has_ends = table_->meaning.mode != config::Mode::Append;
  return hides_cells && has_ends && selection.shows_valid_time() ? merged_sql(visible, values)
                                                                 : visible;
}

}  // namespace varve::query
