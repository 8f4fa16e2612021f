// A clause that names another table's column is, by its meaning, a lateral subquery. DuckDB would
// run that as a join of every time with every version, before it looks at the keys. So wherever it
// can, the rewriter puts the period's condition beside the query's own, in ON or WHERE.
#include "query/temporal.h"

#include <fmt/format.h>

#include "base/text.h"
#include "duck/sql.h"
#include "query/edits.h"
#include "query/time_cells.h"

namespace varve::query {
namespace {

using duck::identifier;
using duck::joined;
using duck::TokenTree;
using duck::weave;

constexpr int kMaxReferences = 1000;

// This avoids OR, with which an outer join is no longer a hash join.
TokenTree overlap_sql(const Clause& clause, const Binding::Bounds& bounds, const Binding& binding) {
  const TokenTree first = instant_sql(clause.first, binding.runs_in_utc);
  if (clause.form == Clause::AsOf)
    return weave("{0} <= {2} AND {1} > {2}", bounds.from, bounds.to, first);
  return weave("{0} {4} {3} AND {1} > {2} AND {2} {4} {3}", bounds.from, bounds.to, first,
               instant_sql(clause.second, binding.runs_in_utc),
               clause.form == Clause::Between ? "<=" : "<");
}

class Rewrite {
 public:
  Rewrite(const TokenTree& tokens, const Reference& reference, const Binding& binding)
      : tokens_(tokens),
        reference_(reference),
        relation_(binding.relation),
        alias_(reference.alias.value_or(reference.name)),
        edits_(tokens) {
    std::vector<TokenTree> conditions, inner_conditions, times;
    std::vector<std::string> hidden;
    for (const auto& [clause, bounds] :
         {std::tie(reference.valid, binding.valid), std::tie(reference.system, binding.system)}) {
      if (!bounds) continue;
      Clause inner = clause;
      for (TokenTree* time : {&inner.first, &inner.second}) {
        if (time->empty()) continue;
        const TokenTree name(identifier(fmt::format("varve:time:{}", times.size())));
        times.push_back(
            weave("{} AS {}", instant_sql(std::exchange(*time, name), binding.runs_in_utc), name));
      }
      conditions.push_back(overlap_sql(clause, *bounds, binding));
      inner_conditions.push_back(overlap_sql(inner, *bounds, binding));
      hidden.push_back(bounds->from + ", " + bounds->to);
      if (bounds->cell.empty()) continue;
      asked_ = identifier(fmt::format("varve:asked:{}", reference.begin));
      cells_ = weave("unnest(" + cells_sql("{0}") + ") AS {1}",
                     instant_sql(clause.first, binding.runs_in_utc), asked_);
      same_cell_ = weave("AND {} = {}", bounds->cell, asked_);
      hidden.push_back(bounds->cell);
    }
    overlap_ = joined(conditions, "AND");
    inner_overlap_ = joined(inner_conditions, "AND");
    hidden_ = join(hidden);
    times_ = joined(times);
  }

  Result<TokenTree> applied() && {
    if (overlap_.empty()) {
      name(relation_);
    } else if (tokens_[reference_.begin - 1].is("join")) {
      TRY(in_join());
    } else {
      in_list();
    }
    drop_schema_from_columns();
    return std::move(edits_).applied();
  }

 private:
  void name(const TokenTree& relation) {
    edits_.replace(reference_.begin, reference_.clauses_end,
                   reference_.alias ? relation : weave("{} AS {}", relation, identifier(alias_)));
  }

  [[nodiscard]] bool is_named(size_t i, std::string_view name) const {
    return tokens_[i].is_name() && ascii_lower(tokens_[i].unquoted()) == ascii_lower(name);
  }

  // Rewrites s.t.column as t.column, since s.t has become an alias.
  void drop_schema_from_columns() {
    if (reference_.alias || moved_) return;
    for (size_t i = 0; i < tokens_.size(); ++i) {
      const bool outside = i + 2 <= reference_.begin || i >= reference_.clauses_end;
      if (outside && is_named(i, reference_.schema) && tokens_[i + 1].is(".") &&
          is_named(i + 2, reference_.name) && tokens_[i + 3].is(".")) {
        edits_.replace(i, i + 2, "");
      }
    }
  }

  // Returns the relation under the names that the query gives its columns, as in `t(a, b)`.
  [[nodiscard]] TokenTree renamed_relation() const {
    if (!reference_.alias || !tokens_[reference_.end - 1].closes()) return relation_;
    return weave("(FROM {} {})", relation_, tokens_.part(reference_.clauses_end, reference_.end));
  }

  // The times come before the rows, whose columns would hide the outer ones of the same names.
  [[nodiscard]] TokenTree lateral_sql(const TokenTree& rows, const TokenTree& also = {}) const {
    return weave("(SELECT {0}.* EXCLUDE ({1}) FROM (SELECT {2}), {3} AS {0} WHERE {4} {5} {6})",
                 identifier(alias_), hidden_,
                 cells_.empty() ? times_ : weave("{}, {}", times_, cells_), rows, inner_overlap_,
                 same_cell_, also);
  }

  // Returns the relation for an inner join, after the cells that each row asks for if it has any.
  [[nodiscard]] TokenTree after_cells(std::string_view join) const {
    return cells_.empty() ? relation_ : weave("(SELECT {}) {} {}", cells_, join, relation_);
  }

  [[nodiscard]] size_t condition_end(size_t i) const {
    for (; i < tokens_.size() && !tokens_[i].closes(); i = tokens_.after(i)) {
      if (tokens_[i - 1].is(".")) continue;
      if (starts_join(tokens_, i) || ends_from(tokens_[i]) ||
          tokens_[i].is_any({",", "on", "using"})) {
        break;
      }
    }
    return i;
  }

  Status in_join() {
    size_t kind = reference_.begin - 2;
    kind -= tokens_[kind].is("outer") ? 1 : 0;
    if (tokens_[kind].is_any({"right", "full"})) {
      return fail(clause_error("a RIGHT or FULL JOIN has rows with no time to look at",
                               "put the table with the times first, and use LEFT JOIN"));
    }
    const bool plain = !tokens_[kind].is_any({"natural", "asof", "positional"}) &&
                       !tokens_[kind - 1].is_any({"natural", "asof"});
    const size_t next = reference_.end;
    if (plain && tokens_[next].is("on")) {
      join_on(tokens_[kind].is_any({"semi", "anti"}));
    } else if (plain && tokens_[next].is("using") && tokens_[next + 1].is("(")) {
      join_using();
    } else if (tokens_[kind].is("cross") && hide_from_stars()) {
      name(after_cells("INNER JOIN"));
      if (cells_.empty()) edits_.replace(kind, kind + 1, "INNER");
      edits_.append(next - 1, weave("ON {} {}", overlap_, same_cell_));
    } else {
      name(lateral_sql(relation_));
    }
    return {};
  }

  void join_on(bool only_filters) {
    const size_t on = reference_.end;
    const size_t end = condition_end(on + 1);
    if (only_filters || (cells_.empty() && hide_from_stars())) {
      name(relation_);
      edits_.append(on, "(");
      edits_.append(end - 1, weave(") AND {}", overlap_));
      return;
    }
    name(lateral_sql(renamed_relation(), weave("AND ({})", tokens_.part(on + 1, end))));
    edits_.replace(on + 1, end, "true");
    moved_ = true;
  }

  // With its own keys renamed, the subquery sees the left side's under their plain names.
  void join_using() {
    std::vector<TokenTree> away, back;
    TokenTree equal;
    const size_t end = tokens_.after(reference_.end + 1);
    for (size_t i = reference_.end + 2; i + 1 < end; i += 2) {
      const std::string own = identifier(fmt::format("varve:key:{}", i));
      const TokenTree key = tokens_.part(i, i + 1);
      away.push_back(weave("{} AS {}", key, own));
      back.push_back(weave("{} AS {}", own, key));
      equal.append(weave("AND {} = {}", own, key));
    }
    const auto renamed = [](const auto& names, const TokenTree& rows) {
      return weave("(SELECT * RENAME ({}) FROM {})", joined(names), rows);
    };
    name(renamed(back, lateral_sql(renamed(away, renamed_relation()), equal)));
  }

  // Handles a reference that follows a comma, or comes first in a correlated subquery.
  void in_list() {
    size_t end = reference_.end;
    bool outer_later = false;
    for (; end < tokens_.size() && !tokens_[end].closes(); end = tokens_.after(end)) {
      if (ends_from(tokens_[end]) && !tokens_[end - 1].is(".")) break;
      outer_later |= tokens_[end].is_any({"right", "full", "positional", "using", "pivot"});
    }
    if (outer_later || !hide_from_stars()) return name(lateral_sql(relation_));
    name(after_cells("CROSS JOIN"));
    const TokenTree condition = weave("{} {}", overlap_, same_cell_);
    if (!tokens_[end].is("where")) return edits_.append(end - 1, weave("WHERE {}", condition));
    size_t last = end + 1;
    while (last < tokens_.size() && !tokens_[last].closes() &&
           (!ends_from(tokens_[last]) || tokens_[last - 1].is("."))) {
      last = tokens_.after(last);
    }
    edits_.append(end, weave("{} AND (", condition));
    edits_.append(last - 1, ")");
  }

  // Returns the positions of the SELECT and the FROM that the reference is in, if they are in that
  // order and at its depth.
  [[nodiscard]] std::optional<std::pair<size_t, size_t>> select_list() const {
    std::optional<size_t> from;
    for (size_t i = reference_.begin - 1; i < tokens_.size(); i = tokens_.before(i)) {
      if (tokens_[i].opens() || tokens_[i].is_any({";", "union", "intersect", "except"})) break;
      if (tokens_[i - 1].is(".")) continue;
      if (tokens_[i].is("select")) return from ? std::optional(std::pair(i, *from)) : std::nullopt;
      const bool in_clause = tokens_[i - 1].is_any({"valid_time", "system_time", "distinct"});
      if (tokens_[i].is("from") && !in_clause) from = i;
    }
    return {};
  }

  // Keeps the period's columns out of the enclosing query's stars. It returns false, with nothing
  // changed, if that query could see them in some other way.
  bool hide_from_stars() {
    const auto list = select_list();
    if (!list) return false;
    const auto [select, from] = *list;
    for (size_t i = select; i < from; ++i) {
      const bool whole_row = is_named(i, alias_) && !tokens_[i + 1].is(".");
      if (whole_row || tokens_[i].is_any({"columns", "#"})) return false;
    }
    std::vector<size_t> stars;
    for (size_t i = select + 1; i < from; i = tokens_.after(i)) {
      if (!tokens_[i].is("*") || (tokens_[i - 1].is(".") && !is_named(i - 2, alias_))) continue;
      const bool simple = i + 1 == from || tokens_[i + 1].is(",") ||
                          (tokens_[i + 1].is("exclude") && tokens_[i + 2].is("("));
      if (simple) {
        stars.push_back(i);
      } else if (tokens_[i - 1].is_any({"select", "distinct", "all", ",", "."}) ||
                 tokens_[i + 1].is_any({"exclude", "replace", "rename", "like", "similar"})) {
        return false;
      }
    }
    for (const size_t i : stars) {
      const bool has_list = tokens_[i + 1].is("exclude");
      const std::string hidden =
          cells_.empty() || tokens_[i - 1].is(".") ? hidden_ : hidden_ + ", " + asked_;
      edits_.append(has_list ? i + 2 : i, has_list ? hidden + "," : "EXCLUDE (" + hidden + ")");
    }
    return true;
  }

  const TokenTree& tokens_;
  const Reference& reference_;
  TokenTree relation_;
  std::string alias_;
  // It is the period's condition, and is empty unless each row has its own time.
  TokenTree overlap_;
  TokenTree inner_overlap_;  // It is the same condition in terms of `times_`.
  TokenTree times_;          // It is a select list of the clauses' times.
  std::string hidden_;       // It lists the period's columns.
  // These are empty unless the periods have cells. They are the column that has the cells of each
  // row's time, the select item that makes it, and the condition on it.
  std::string asked_;
  TokenTree cells_, same_cell_;
  bool moved_ = false;  // The query's ON has gone into a lateral subquery.
  Edits edits_;
};

}  // namespace

TokenTree instant_sql(const TokenTree& time, bool runs_in_utc) {
  if (runs_in_utc) return weave("({})::TIMESTAMPTZ", time);
  return weave(
      "(CASE WHEN typeof({0}) = 'TIMESTAMP WITH TIME ZONE' THEN ({0})::TIMESTAMPTZ "
      "ELSE timezone('UTC', ({0})::TIMESTAMP) END)",
      time);
}

Result<TokenTree> rewrite_temporal(TokenTree tokens, const Binder& bind) {
  for (int count = 0; count <= kMaxReferences; ++count) {
    const auto reference = TRY(last_reference(tokens));
    if (!reference) return tokens;
    const auto rewrite = [&](const Binding& binding) {
      return Rewrite(tokens, *reference, binding).applied();
    };
    tokens = TRY(bind(*reference).and_then(rewrite).transform_error([&](Error error) {
      return at_token(std::move(error), tokens, reference->begin);
    }));
  }
  return fail(clause_error(
      fmt::format("the query has more than {} tables with temporal clauses", kMaxReferences),
      "join to a list of times with AS OF a column"));
}

}  // namespace varve::query
