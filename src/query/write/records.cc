// Throughout: `a` is a row that was asked for, `o` a stored version, and `n` the new one.
#include "query/write/records.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "duck/sql.h"
#include "query/policy/grants.h"

namespace varve::query {
namespace {

using duck::identifier;
using enum WriteStatement::Verb;

std::string typed(const WritePlan& plan, std::string_view value, size_t position) {
  return fmt::format("TRY_CAST({} AS {})", value, duck::type_name(plan.columns[position].type));
}

// Unless the statement gives a time, a change takes effect now, and in any case after the version
// that it changes.
std::string new_value(const WritePlan& plan, size_t i) {
  const Type::Kind kind = plan.columns[i].type.kind;
  if (std::ranges::contains(plan.set, i)) return fmt::format("a.n{}", i);
  if (plan.is_named(i, plan.settings.semantics.time)) {
    return typed(plan, fmt::format("greatest({}, o.valid_from)", duck::timestamp(plan.now)), i);
  }
  const std::vector<std::string>& sequence = plan.settings.semantics.sequence;
  if (!sequence.empty() && plan.is_named(i, sequence.back()) && kind == Type::Bigint) {
    return fmt::format("coalesce(o.{} + 1, 0)", value_name(i));
  }
  return plan.is(Insert) ? typed(plan, "NULL", i) : "o." + value_name(i);
}

// Returns SQL for the new versions. `record` is NULL where no stored row has the key.
std::string changed_sql(const WritePlan& plan, const Stored& stored, const duck::TableName& asked) {
  std::vector<std::string> values;
  for (size_t i = 0; i < plan.columns.size(); ++i) {
    values.push_back(new_value(plan, i) + " AS " + value_name(i));
  }
  std::vector<std::string> same_key;
  for (const size_t i : plan.key) {
    const std::string key =
        plan.is(Insert) ? new_value(plan, i) : typed(plan, fmt::format("a.k{}", i), i);
    same_key.push_back(fmt::format("o.{} IS NOT DISTINCT FROM {}", value_name(i), key));
  }
  return fmt::format(
      "SELECT {}, greatest({}, o.valid_from + INTERVAL 1 MICROSECOND) AS valid_from, o.valid_to, "
      "o.key_high, o.key_low, o.system_from, o.system_to, o.file, o.record "
      "FROM {} a LEFT JOIN ({}) o ON {}",
      join(values), duck::timestamp(plan.now), asked.sql(), versions_sql(stored, plan.columns, {}),
      join(same_key, " AND "));
}

// Returns SQL that applies one of the table's own rules to the new version. The rule may name a
// column by an alias.
std::string rule_sql(const WritePlan& plan, std::string_view rule) {
  std::vector<std::string> named;
  for (const size_t i : plan.all) {
    const ShownColumn& column = plan.columns[i];
    std::set<std::string> names(column.life.names.begin(), column.life.names.end());
    names.insert(ascii_lower(column.name));
    for (const std::string& name : names)
      named.push_back(fmt::format("n.{} AS {}", value_name(i), identifier(name)));
  }
  return fmt::format("(SELECT TRY(({}\n)) FROM (SELECT {}))", rule, join(named));
}

// Returns SQL that tells whether each of `columns` has a grant that covers the new version, and the
// stored one too.
std::string covered_sql(const WritePlan& plan, std::span<const size_t> columns, bool stored_too) {
  std::set<std::string> conditions;
  for (const size_t i : columns) {
    std::string any = "false";
    for (const size_t g : plan.grants_writing(i)) {
      const std::string verdict = Policy::verdict_name(g);
      any += " OR n." + verdict + (stored_too ? " AND o." + verdict : "");
    }
    conditions.insert("(" + any + ")");
  }
  return join(std::vector(conditions.begin(), conditions.end()), " AND ");
}

// Grants must cover the new version, and every version of its key that holds then or later. An
// UPDATE that marks the row as deleted counts as a DELETE.
std::string allowed_sql(const WritePlan& plan, std::string_view judged_history) {
  const config::TableSemantics& semantics = plan.settings.semantics;
  std::string start = "n.valid_from";
  for (const size_t i : plan.all) {
    if (plan.is_named(i, semantics.time)) start = "n." + value_name(i) + "::TIMESTAMPTZ";
  }
  std::string touched =
      fmt::format("coalesce(o.valid_to, {}) > {}", duck::timestamp(kForever), start);
  for (const size_t i : plan.key) {
    touched += fmt::format(" AND o.{0} IS NOT DISTINCT FROM n.{0}", value_name(i));
  }
  std::string allowed = fmt::format("{} AND NOT EXISTS (FROM ({}) o WHERE {} AND NOT ({}))",
                                    covered_sql(plan, plan.written(), false), judged_history,
                                    touched, covered_sql(plan, plan.written(), true));
  if (!plan.is(Update) || semantics.deleted.empty()) return allowed;
  return fmt::format("{} AND ({} IS NOT TRUE OR {})", allowed, rule_sql(plan, semantics.deleted),
                     covered_sql(plan, plan.all, false));
}

bool orders_events(const WritePlan& plan, size_t position) {
  return std::ranges::any_of(
      plan.settings.semantics.ordering_columns(),
      [&](const std::string& name) { return plan.is_named(position, name); });
}

// Returns SQL that tells whether the loader would take the record. Under some settings it would
// drop a bad one and go on.
std::string sound_sql(const WritePlan& plan) {
  std::vector<std::string> has_key;
  for (const size_t i : plan.key) has_key.push_back("n." + value_name(i) + " IS NOT NULL");
  std::string sound = "(" + join(has_key, " OR ") + ")";
  for (const size_t i : plan.all) {
    if (orders_events(plan, i)) sound += " AND n." + value_name(i) + " IS NOT NULL";
  }
  for (const auto& check : plan.settings.checks) {
    sound += " AND " + rule_sql(plan, fmt::format("({}\n) IS NOT FALSE", check));
  }
  const std::string& skip = plan.settings.skip_rows;
  return skip.empty() ? sound : sound + " AND " + rule_sql(plan, skip) + " IS NOT TRUE";
}

}  // namespace

duck::TokenTree asked_sql(const WritePlan& plan) {
  using duck::weave;
  const WriteStatement& statement = plan.statement;
  std::vector<duck::TokenTree> selected;
  for (size_t i = 0; i < plan.set.size(); ++i) {
    const std::string typed =
        fmt::format("::{} AS n{}", duck::type_name(plan.columns[plan.set[i]].type), plan.set[i]);
    selected.push_back(plan.is(Insert) ? weave("(#{}){}", fmt::to_string(i + 1), typed)
                                       : weave("({}){}", statement.values[i], typed));
  }
  if (plan.is(Insert)) {
    // The union forces the source to have the right number of columns.
    return weave("{} SELECT {} FROM (({}) UNION ALL (SELECT {} WHERE false))", statement.with,
                 joined(selected), statement.source,
                 join(std::vector<std::string>(selected.size(), "NULL")));
  }
  for (const size_t i : plan.key) {
    selected.push_back(weave("{}.{} AS {}", statement.alias, identifier(plan.columns[i].name),
                             fmt::format("k{}", i)));
  }
  return weave("{} SELECT DISTINCT {} FROM {}", statement.with, joined(selected), statement.from);
}

std::string records_sql(const WritePlan& plan, const Stored& stored, const duck::TableName& asked,
                        std::span<const RowFilter> filters) {
  std::string changed = changed_sql(plan, stored, asked);
  std::string allowed = plan.is(Insert) ? "true" : "n.record IS NOT NULL";
  if (plan.policy) {
    const std::string history = versions_sql(stored, plan.columns, {View::History});
    changed = plan.policy->judged_sql(changed, plan.columns, filters);
    allowed += " AND " + allowed_sql(plan, plan.policy->judged_sql(history, plan.columns, filters));
  }
  std::vector<std::string> values;
  std::vector<std::string> identity;
  for (const size_t i : plan.all) {
    values.push_back("n." + value_name(i));
    if (std::ranges::contains(plan.key, i) || (plan.is(Insert) && orders_events(plan, i))) {
      identity.push_back(values.back());
    }
  }
  return fmt::format(
      "SELECT coalesce({0}, false), coalesce({1}, false), count(*) OVER (PARTITION BY {2}) = 1, "
      "n.valid_from, {3} FROM ({4}) n ORDER BY 1, 2, 3, {2}",
      allowed, sound_sql(plan), join(identity), join(values), changed);
}

}  // namespace varve::query
