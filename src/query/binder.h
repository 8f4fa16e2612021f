// Defines the names that one statement uses, and runs it: the owner's in this process, and a user's
// as a worker's job.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "duck/catalog.h"
#include "query/query_context.h"
#include "query/temporal.h"

namespace varve::query {

class StatementBinder final : public Scope {
 public:
  enum class Purpose { Run, Describe };  // To describe, tables and relations are left empty.

  // `depth` counts the views and clauses that this statement is inside.
  StatementBinder(std::shared_ptr<QueryContext> context, Times times, Purpose purpose,
                  int depth = 0)
      : context_(std::move(context)),
        times_(std::move(times)),
        making_at_(times_),
        purpose_(purpose),
        depth_(depth) {}

  // Call one of these, once, with a statement that is ready (query/statement.h). The binder must
  // outlive the rows.
  Result<std::unique_ptr<duck::Rows>> run(const duck::TokenTree& sql);
  Result<std::vector<duck::Field>> fields(const duck::TokenTree& sql,
                                          worker::Job::Goal goal = worker::Job::Describe);

  [[nodiscard]] const table::Workspace& workspace() const override;
  [[nodiscard]] const Options& options() const override { return context_->options(); }
  void warn(const Error& warning) const override { context_->session_state().warn(warning); }
  [[nodiscard]] Times times() const override { return making_at_; }
  [[nodiscard]] std::span<const config::Table> tables() const override {
    return context_->tables(making_at_);
  }
  Result<std::shared_ptr<const table::Table>> open(const config::Table& table) override;
  Result<Instant> believed_at(const config::Table& table) override;
  bool may_read(std::string_view column) override;
  Result<std::optional<Listed>> listing(std::string_view schema, std::string_view name) override;
  [[nodiscard]] std::optional<std::pair<std::string, std::string>> find(
      std::string_view schema, std::string_view name) const override;
  Result<std::vector<duck::Field>> describe(std::string_view sql) override;
  Result<std::span<const Listed>> catalog() override;

 private:
  // A name to be defined. It stands for a selection of a table, for a relation's table in memory,
  // or else for `sql`.
  struct Definition {
    duck::TableName name;
    const Entry* entry = nullptr;
    Selection selection;
    duck::TokenTree sql;
  };

  // These are defined in binder.cc.
  Result<std::unique_ptr<duck::Rows>> run_prepared();
  Status prepare(const duck::TokenTree& sql);
  Status check();
  Status define(const Definition& definition);
  Result<std::string> define_rows(const Definition& definition);
  Status read_references();
  [[nodiscard]] Error explained(Error error, const duck::TokenTree& ran) const;

  // These are defined in expansion.cc.
  Result<duck::TokenTree> expand(duck::TokenTree sql, const Times& times, int depth);
  Result<duck::TableName> plan(const Entry& entry, const Times& times, int depth);
  Result<std::string> catalog_for(const Times& times);
  Result<Binding> bind(const Reference& reference, const Times& outer, int depth);
  Result<Times> times_of(const Reference& reference, const Times& outer, int depth);
  Result<std::optional<Period>> period_of(const Clause& clause, const Times& times, int depth);
  Result<std::optional<Instant>> instant_of(const duck::TokenTree& time, const Times& times,
                                            int depth);

  std::shared_ptr<QueryContext> context_;
  Times times_;
  Times making_at_;
  Purpose purpose_;
  int depth_;

  bool may_use_cells_ = true;  // See query/time_cells.h.
  bool uses_cells_ = false;
  std::unique_ptr<StatementBinder> without_cells_;

  duck::TokenTree expanded_;  // It is the statement as DuckDB gets it.
  worker::Job job_{.time_zone = context_->options().time_zone};
  std::map<Times, std::string> catalogs_;
  // These two are the owner's.
  std::vector<std::unique_ptr<duck::Catalog>> attached_;
  std::optional<duck::Connection> connection_;
  std::vector<Definition> definitions_;  // Each comes after those that it names.
  std::vector<std::string> unread_;      // These queries are not yet in `referenced_`.
  duck::ReferencedColumns referenced_;
};

}  // namespace varve::query
