#include "query/policy/policy.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "duck/sql.h"
#include "query/value_lists.h"

namespace varve::query {
namespace {

using config::Grant;
using config::Mask;
using duck::identifier;
using table::ColumnLife;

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

// Merges two versions of the same values where one ends as the other starts. It counts starts and
// ends, and follows no entity, since the key may be hidden too: the n-th start of some values gets
// their n-th end.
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

std::string merged_in_lists_sql(std::string_view visible, const ValueLists& lists) {
  constexpr const char* kRest = "key_high, key_low, valid_from, valid_to, file, record";
  const std::string packed =
      fmt::format("SELECT {}, {} FROM ({})", lists.packed_sql(), kRest, visible);
  return fmt::format("SELECT {}, {} FROM ({})", lists.unpacked_sql(), kRest,
                     merged_sql(packed, lists.names()));
}

}  // namespace

Policy::Policy(const config::Config& config, const config::User& user,
               const config::Table& settings, const table::Table& table)
    : user_(&user),
      table_(&settings),
      grants_(config.access.grants_on(settings.name, user)),
      lineage_(!config.access.grants_on({"varve", "*"}, user).empty()) {
  const table::ColumnLives lives(table.schemas(), settings);
  known_.assign_range(lives.all());
  for (const auto& [name, type] : settings.columns) {
    if (lives.find(name) == nullptr) known_.push_back(table::unstored_column(settings, name));
  }
}

const ColumnLife* Policy::find_known(std::string_view name) const {
  const auto found =
      std::ranges::find_if(known_, [&](const ColumnLife& one) { return one.is_named(name); });
  return found == known_.end() ? nullptr : &*found;
}

std::optional<Mask> Policy::reveals(const Grant& grant, const ColumnLife& column) const {
  const auto is_it = [&](const std::string& name) { return column.is_named(name); };
  if (grant.columns && std::ranges::none_of(*grant.columns, is_it)) return {};
  Mask least = Mask::Plain;
  for (const auto& [name, mask] : grant.masks) {
    if (column.has_had_name(name)) least = std::min(least, mask);
  }
  if (column.is_current || grant.columns || least != Mask::Plain) return least;
  const auto applies = [&](const auto& mask) { return find_known(mask.first) != nullptr; };
  return std::ranges::any_of(grant.masks, applies) ? std::optional<Mask>() : least;
}

bool Policy::writes(const Grant& grant, const ColumnLife& column) const {
  return std::ranges::any_of(grant.write,
                             [&](const std::string& name) { return column.is_named(name); });
}

bool Policy::is_plain(const ColumnLife& column) const {
  return std::ranges::all_of(
      grants_, [&](const Grant* grant) { return reveals(*grant, column) == Mask::Plain; });
}

Policy Policy::unmasked(std::span<const ShownColumn> columns) const {
  Policy policy = *this;
  std::erase_if(policy.grants_, [&](const Grant* grant) {
    return std::ranges::any_of(
        columns, [&](const ShownColumn& one) { return reveals(*grant, one.life) != Mask::Plain; });
  });
  return policy;
}

bool Policy::needs_mask_key() const {
  return std::ranges::any_of(grants_, [](const Grant* grant) {
    return std::ranges::contains(grant->masks, Mask::Hash,
                                 [](const auto& one) { return one.second; });
  });
}

std::vector<Mask> Policy::masks_of(const ColumnLife& column) const {
  std::vector<Mask> masks;
  for (int rank = std::to_underlying(Mask::Plain); rank >= 0; --rank) {
    const auto mask = static_cast<Mask>(rank);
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

bool Policy::shows_as_text(const ColumnLife& column) const {
  return std::ranges::any_of(masks_of(column),
                             [](Mask mask) { return mask == Mask::Hash || mask == Mask::Last4; });
}

Presentation Policy::presentation(std::span<const ShownColumn> columns) const {
  Presentation presentation{.lineage = lineage_};
  const bool has_key = shows_key();
  for (size_t i = 0; i < columns.size(); ++i) {
    if (!columns[i].is_shown || masks_of(columns[i].life).empty()) continue;
    ResultColumn shown = result_column(*table_, columns[i], i);
    if (shows_as_text(columns[i].life)) shown.type = {};
    shown.is_key &= has_key;
    presentation.own.push_back(std::move(shown));
  }
  return presentation;
}

std::string Policy::verdict_name(size_t grant) { return fmt::format("g{}", grant); }

// A filter that fails on a row does not cover it, and tells no one. The volatile `false` keeps the
// optimiser from moving TRY in among other conditions: see duck::is_try.
//
// Nor does it cover a row with a value that it cannot be matched to: in a column that is gone, and
// may have come back as one that the filter names.
std::string Policy::verdict_sql(const RowFilter& filter,
                                std::span<const ShownColumn> columns) const {
  if (filter.sql.empty()) return "true";
  std::string sql = fmt::format("coalesce(TRY(({}\n)), random() < 0)", filter.sql);
  for (size_t i = 0; i < columns.size(); ++i) {
    const auto may_be_it = [&](const std::string& name) {
      const ColumnLife* named =
          find_known(ascii_lower(name) == "_owner" ? table_->owner_column : name);
      return named != nullptr && columns[i].life.ended_before(*named);
    };
    if (columns[i].life.is_current || std::ranges::none_of(filter.columns, may_be_it)) continue;
    // This avoids AND, under which TRY would run on only some of the rows.
    sql = fmt::format("least({}, \" varve:{}\" IS NULL)", sql, value_name(i));
  }
  return sql;
}

// The filters see the columns under the user's names, which may be any; so the versions' own
// columns go by under names that no file's header has.
std::string Policy::judged_sql(std::string_view versions, std::span<const ShownColumn> columns,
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
    std::string owner = owner_sql(*table_, columns);
    if (ascii_lower(name) == "_owner" && !owner.empty()) return owner;
    const ShownColumn* then = find_column(columns, name);
    const ColumnLife* now = find_known(name);
    return fmt::format("TRY_CAST({} AS {})",
                       then == nullptr ? "NULL" : value_name(then - columns.data()),
                       duck::type_name(now == nullptr ? Type{} : now->last.type));
  };
  std::vector<std::string> given;
  for (size_t g = 0; g < filters.size(); ++g) {
    for (const auto& name : filters[g].columns) {
      if (std::ranges::contains(given, ascii_lower(name))) continue;
      given.push_back(ascii_lower(name));
      inner.push_back(named_sql(name) + " AS " + identifier(name));
    }
    outer.push_back(verdict_sql(filters[g], columns) + " AS " + verdict_name(g));
  }
  return fmt::format("SELECT {} FROM (SELECT {} FROM ({}))", join(outer), join(inner), versions);
}

std::string Policy::shown_under(Mask mask, const ColumnLife& column) const {
  std::vector<std::string> verdicts;
  for (size_t g = 0; g < grants_.size(); ++g) {
    if (reveals(*grants_[g], column) == mask) verdicts.push_back(verdict_name(g));
  }
  return verdicts.empty() ? "false" : "(" + join(verdicts, " OR ") + ")";
}

std::string Policy::cell_sql(const ShownColumn& column, size_t position,
                             std::string_view mask_key) const {
  std::string value = value_name(position);
  if (shows_as_text(column.life)) value = column.stable_text_sql(value);
  if (is_plain(column.life)) return value;
  std::string sql =
      fmt::format("CASE WHEN {} THEN {}", shown_under(Mask::Plain, column.life), value);
  for (const Mask mask : masks_of(column.life)) {
    if (mask == Mask::Plain) continue;
    sql += fmt::format(" WHEN {} THEN {}", shown_under(mask, column.life),
                       masked_sql(mask, value, mask_key));
  }
  return sql + " END";
}

ColumnLife Policy::key_column(const std::string& name) const {
  const ColumnLife* known = find_known(name);
  return known != nullptr ? *known : table::unstored_column(*table_, name);
}

// Tells whether each row that the user sees shows its whole key, in the clear or hashed.
bool Policy::shows_key() const {
  return std::ranges::all_of(table_->semantics.key, [&](const std::string& name) {
    return std::ranges::all_of(grants_, [&](const Grant* grant) {
      const auto mask = reveals(*grant, key_column(name));
      return mask == Mask::Plain || mask == Mask::Hash;
    });
  });
}

// Two versions are of one entity only as far as the user can tell: where both show the whole key,
// and show it alike, in the clear or hashed.
std::string Policy::identity_sql() const {
  std::vector<std::string> known = {"true"};
  std::vector<std::string> looks = {"key_low"};
  for (const std::string& name : table_->semantics.key) {
    const ColumnLife column = key_column(name);
    const std::string plain = shown_under(Mask::Plain, column);
    known.push_back(fmt::format("({} OR {} AND NOT {})", plain, shown_under(Mask::Hash, column),
                                shown_under(Mask::Last4, column)));
    looks.push_back(plain);
  }
  return fmt::format(
      "CASE WHEN {0} THEN key_high END AS key_high, CASE WHEN {0} THEN hash({1}) END AS key_low",
      join(known, " AND "), join(looks));
}

bool Policy::merges_versions(std::span<const ShownColumn> columns,
                             const Selection& selection) const {
  const bool has_ends = table_->semantics.mode != config::Mode::Append;
  return has_ends && selection.shows_valid_time() &&
         unmasked(columns).grants_.size() < grants_.size();
}

std::string Policy::visible_sql(std::string_view judged, std::span<const ShownColumn> columns,
                                const Selection& selection, std::string_view mask_key) const {
  std::vector<std::string> values;
  ValueLists lists;
  std::string cells;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (masks_of(columns[i].life).empty()) continue;
    values.push_back(value_name(i));
    lists.add(value_name(i), shows_as_text(columns[i].life) ? Type{} : columns[i].type);
    cells += fmt::format("{} AS {}, ", cell_sql(columns[i], i, mask_key), value_name(i));
  }
  std::string covered = "false";
  for (size_t g = 0; g < grants_.size(); ++g) covered += " OR " + verdict_name(g);
  std::string visible = fmt::format(
      "SELECT {}{}, valid_from, valid_to, system_from, system_to, file, record FROM ({}) WHERE {}",
      cells, identity_sql(), judged, covered);

  if (!merges_versions(columns, selection)) return visible;
  return values.size() > kWideTable ? merged_in_lists_sql(visible, lists)
                                    : merged_sql(visible, values);
}

}  // namespace varve::query
