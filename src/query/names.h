// What each name in SQL stands for: today, or at a mark.
#pragma once

#include <list>
#include <map>
#include <memory>
#include <string>

#include "query/relation.h"
#include "query/resolve.h"
#include "table/mark.h"

namespace varve::query {

// A name stands for a view of a table, or for a relation.
struct Entry {
  std::string schema;
  std::string name;
  const config::Table* table = nullptr;
  View view = View::Rows;
  const Relation* relation = nullptr;
  const table::Mark::Pin* pin = nullptr;  // At a mark, this is what it pinned under this name.
  const config::Table* pinned = nullptr;  // These are the table's settings as the pin has them.

  [[nodiscard]] const config::Table& described() const {
    return pinned != nullptr ? *pinned : *table;
  }
  [[nodiscard]] std::string text() const { return schema + "." + name; }
};

// Tells whether a schema is one that describes the others.
bool is_catalogue(std::string_view schema);

class Names {
 public:
  // `config` must outlive the names.
  static Result<std::unique_ptr<Names>> of(const config::Config& config,
                                           std::span<const Provider> providers);

  // Returns the names at a mark, which this must outlive. They have the mark's views and vault in
  // place of today's, and a table that was renamed since goes by both of its names.
  [[nodiscard]] std::unique_ptr<Names> at(table::Mark mark) const;

  // The keys are the schema and the name, in lower case.
  using Entries = std::map<std::pair<std::string, std::string>, Entry>;
  [[nodiscard]] const Entries& entries() const { return entries_; }

  // Ignores case, and returns null if there is no such name.
  [[nodiscard]] const Entry* find(std::string_view schema, std::string_view name) const;

  // Returns the tables that the vault is made of, with their settings. At a mark, those are as it
  // pinned them.
  [[nodiscard]] std::span<const config::Table> tables() const {
    return mark_ ? pinned_ : config_.tables;
  }

  // Returns null for today's names.
  [[nodiscard]] const table::Mark* mark() const { return mark_ ? &*mark_ : nullptr; }

  // Returns the last load that counts of the table that `entry` stands for. It fails if the table
  // no longer has the load that the mark pinned.
  [[nodiscard]] Result<Instant> known_until(const Entry& entry, const table::Table& table) const;

 private:
  explicit Names(const config::Config& config) : config_(config) {}

  const config::Config& config_;
  std::optional<table::Mark> mark_;
  std::vector<config::Table> pinned_;
  std::list<Relation> relations_;
  Entries entries_;
};

}  // namespace varve::query
