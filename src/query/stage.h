// Where one statement runs: a connection, with the names that it uses defined and no others.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "duck/catalog.h"
#include "query/asker.h"
#include "query/temporal.h"

namespace varve::query {

class Stage final : public Scope {
 public:
  enum class Purpose { Run, Describe };  // To describe, tables and relations are left empty.

  // `depth` counts the views and clauses that this statement is inside.
  Stage(std::shared_ptr<Asker> asker, Times times, Purpose purpose, int depth = 0)
      : asker_(std::move(asker)),
        times_(times),
        making_at_(times),
        purpose_(purpose),
        depth_(depth) {}

  // Call one of these, once. The stage must outlive the rows.
  Result<std::unique_ptr<duck::Rows>> run(std::string_view sql);
  Result<std::vector<duck::Field>> describe(std::string_view sql);

  [[nodiscard]] const history::Workspace& workspace() const override;
  [[nodiscard]] Times times() const override { return making_at_; }
  Result<std::shared_ptr<const history::Table>> open(const config::Table& table) override;
  bool may_read(std::string_view column) override;
  Result<std::optional<std::vector<duck::Field>>> columns(std::string_view schema,
                                                          std::string_view name) override;
  Result<std::vector<Listed>> catalog() override;

 private:
  // A name to define: as a table's selection, a relation's sheet, or else as `sql`.
  struct Definition {
    duck::TableName name;
    const Entry* entry = nullptr;
    history::Selection selection;
    std::string sql;
  };

  // stage.cc
  Result<std::string> prepare(std::string_view sql);
  Status check(const std::string& sql);
  Status define(const Definition& definition);
  const Mentions& mentions();
  [[nodiscard]] Error explained(Error error, std::string_view sql, bool rewritten) const;

  // expansion.cc
  Result<std::string> expand(std::string_view sql, const Times& times, int depth);
  Result<duck::TableName> plan(const Entry& entry, const Times& times, int depth);
  Result<std::string> catalog_for(const Times& times);
  Result<Binding> bind(const Reference& reference, const Times& times, int depth);
  Result<std::optional<history::Period>> period_of(const Clause& clause, const Times& times,
                                                   int depth);
  Result<std::optional<Instant>> instant_of(const std::string& sql, const Times& times, int depth);

  std::shared_ptr<Asker> asker_;
  Times times_;
  Times making_at_;
  Purpose purpose_;
  int depth_;

  std::map<Times, std::unique_ptr<duck::Catalog>> catalogs_;
  std::optional<duck::Connection> connection_;
  std::vector<Definition> definitions_;  // Each after those that it names.
  std::vector<std::string> unread_;      // Queries that are not yet in `mentions_`.
  Mentions mentions_;
};

// Whether a schema is one that describes the others.
bool is_catalogue(std::string_view schema);

// What a view of a table shows when no clause says otherwise.
history::Selection selection_at(history::View view, const Times& times);

}  // namespace varve::query
