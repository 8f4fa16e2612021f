// Where one statement runs: a connection, with the names that it uses defined and no others.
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
        times_(times),
        making_at_(times),
        purpose_(purpose),
        depth_(depth) {}

  // Call one of these, once. The binder must outlive the rows.
  Result<std::unique_ptr<duck::Rows>> run(std::string_view sql);
  Result<std::vector<duck::Field>> describe(std::string_view sql);

  [[nodiscard]] const table::Workspace& workspace() const override;
  [[nodiscard]] Times times() const override { return making_at_; }
  Result<std::shared_ptr<const table::Table>> open(const config::Table& table) override;
  bool may_read(std::string_view column) override;
  Result<std::optional<std::vector<duck::Field>>> columns(std::string_view schema,
                                                          std::string_view name) override;
  Result<std::vector<Listed>> catalog() override;

 private:
  // A name to be defined. It stands for a selection of a table, for a relation's table in memory,
  // or else for `sql`.
  struct Definition {
    duck::TableName name;
    const Entry* entry = nullptr;
    Selection selection;
    std::string sql;
  };

  // These are defined in binder.cc.
  Result<std::string> prepare(std::string_view sql);
  Status check(const std::string& sql);
  Status define(const Definition& definition);
  const duck::ReferencedColumns& referenced();
  [[nodiscard]] Error explained(Error error, std::string_view sql, bool rewritten) const;

  // These are defined in expansion.cc.
  Result<std::string> expand(std::string_view sql, const Times& times, int depth);
  Result<duck::TableName> plan(const Entry& entry, const Times& times, int depth);
  Result<std::string> catalog_for(const Times& times);
  Result<Binding> bind(const Reference& reference, const Times& times, int depth);
  Result<std::optional<Period>> period_of(const Clause& clause, const Times& times, int depth);
  Result<std::optional<Instant>> instant_of(const std::string& sql, const Times& times, int depth);

  std::shared_ptr<QueryContext> context_;
  Times times_;
  Times making_at_;
  Purpose purpose_;
  int depth_;

  std::map<Times, std::unique_ptr<duck::Catalog>> catalogs_;
  std::optional<duck::Connection> connection_;
  std::vector<Definition> definitions_;  // Each comes after those that it names.
  std::vector<std::string> unread_;      // These queries are not yet in `referenced_`.
  duck::ReferencedColumns referenced_;
};

// Tells whether a schema is one that describes the others.
bool is_catalogue(std::string_view schema);

// Returns what a view of a table shows when no clause says otherwise.
Selection selection_at(View view, const Times& times);

}  // namespace varve::query
