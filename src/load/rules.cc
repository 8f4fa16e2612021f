#include "load/rules.h"

#include <algorithm>

#include "base/origin.h"
#include "base/text.h"
#include "config/config.h"

namespace varve::load {
namespace {

using duck::Truth;

std::string or_false(const std::string& expression) {
  return expression.empty() ? "false" : expression;
}

Status failed(std::string_view code, const std::string& rule, std::string_view what) {
  return fail(data_error(std::string(code), "the rule " + in_quotes(rule) + std::string(what),
                         "mend the record in the file's next version, or the rule in varve.toml"));
}

}  // namespace

Result<Rules> Rules::compile(const config::Table& table) {
  Rules rules;
  rules.table_ = &table;
  if (table.skip_rows.empty() && table.semantics.deleted.empty() && table.checks.empty())
    return rules;
  const auto in_config = [&](Error error) { return std::move(error).at(table.file, table.line); };

  std::vector<std::string> expressions = {or_false(table.skip_rows),
                                          or_false(table.semantics.deleted)};
  expressions.append_range(table.checks);
  std::vector<Column> as_mentioned;
  for (const std::string& expression : expressions) {
    for (auto& name : TRY(duck::Expressions::columns_in(expression).transform_error(in_config))) {
      const auto is_same = [&](const Column& c) {
        return ascii_lower(c.name) == ascii_lower(name);
      };
      if (std::ranges::any_of(as_mentioned, is_same)) continue;
      const std::string own = table.resolve_alias(name);
      const auto id = static_cast<ColumnId>(as_mentioned.size());
      rules.columns_.push_back({id, own, table.declared_type(own).value_or(Type{})});
      as_mentioned.push_back({id, std::move(name), rules.columns_.back().type});
    }
    if (&expression == &expressions.front()) rules.skip_columns_ = rules.columns_.size();
  }
  rules.expressions_ =
      TRY(duck::Expressions::compile(expressions, as_mentioned).transform_error(in_config));
  return rules;
}

Result<std::vector<Rules::Verdict>> Rules::judge(std::span<const std::string_view> rows) const {
  constexpr std::string_view kRaises = " raises an error for this record";
  const std::vector<Truth> truths = TRY(expressions_->evaluate(rows));
  const std::vector<std::string>& checks = table_->checks;
  std::vector<Verdict> verdicts(rows.size());
  const Truth* truth = truths.data();
  for (Verdict& verdict : verdicts) {
    const Truth skipped = *truth++, deleted = *truth++;
    verdict.skipped = skipped == Truth::True;
    verdict.deleted = deleted == Truth::True;
    if (skipped == Truth::Failed) verdict.check = failed("failed-rule", table_->skip_rows, kRaises);
    if (deleted == Truth::Failed) {
      verdict.check = failed("failed-rule", table_->semantics.deleted, kRaises);
    }
    for (const std::string& check : checks) {
      const Truth holds = *truth++;
      if (!verdict.check) continue;
      if (holds == Truth::Failed) verdict.check = failed("failed-rule", check, kRaises);
      if (holds == Truth::False) verdict.check = failed("failed-check", check, " is false");
    }
  }
  return verdicts;
}

Status Rules::check_columns(const table::SchemaVersion& schema) const {
  // The columns of an ingested table come with its records, as under `evolve`.
  if (table_->evolve || schema.columns.empty() || schema.find(origin::kDataset) != nullptr)
    return {};
  for (const Column& column : columns_) {
    if (schema.find(column.name) != nullptr || table_->declared_type(column.name) ||
        std::ranges::contains(table_->semantics.exclude, fold_name(column.name), fold_name)) {
      continue;
    }
    std::vector<std::string> names;
    for (const Column& other : schema.columns) names.push_back(other.name);
    return fail(usage_error("bad-config",
                            "a rule mentions " + in_quotes(column.name) + ", which is not a column",
                            suggest(column.name, names, "the columns are: " + join(names)))
                    .at(table_->file, table_->line));
  }
  return {};
}

}  // namespace varve::load
