// One entity's life on both axes of time, with where each change came from. This code runs no SQL,
// and applies no grants: it is for the table's owner.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "table/ledger.h"
#include "table/workspace.h"

namespace varve::explain {

struct Life {
  using Values = config::Named<std::optional<std::string>>;  // An empty optional is NULL.

  // A row of `t__audit`: a rectangle on valid time against system time.
  struct Belief {
    Instant valid_from;
    Instant valid_to;
    Instant system_from;
    Instant system_to;
    Values values;
    std::string file;
    int64_t record;
  };

  struct Cell {
    std::string column;
    std::optional<std::string> before;
    std::optional<std::string> after;
  };

  // A row of `t__events`, for as long as it was believed.
  struct Change {
    enum Op : uint8_t { Insert, Update, Delete };

    Op op;
    Instant valid_time;
    Instant system_from;
    Instant system_to = kForever;
    std::vector<Cell> cells;  // It holds only the cells that differ.
    std::string owner;

    // These name the record that made the change. A deletion from a snapshot has no record, and has
    // `lacked_by` instead, which lists the files of the delivery that left the entity out.
    std::string file;
    int64_t record = 0;
    std::vector<std::string> lacked_by;

    // For ingested data, it holds the dataset, uri, offset and so on.
    config::Named<std::string> origin;
  };

  config::TableName table;
  config::Named<std::string> key;
  std::vector<Belief> beliefs;  // They are in order of system time, then valid time.
  std::vector<Change> changes;  // They are in order of valid time, then system time.

  // These are the commits that began or ended a change, oldest first.
  std::vector<std::pair<Instant, table::CommitDetail>> commits;

  std::vector<Error> faults;  // These are the entity's bad values and records that were let by.
  std::optional<Instant> erased_at;
  std::vector<Error> warnings;

  // Returns null if there was no commit at that system time.
  [[nodiscard]] const table::CommitDetail* commit_at(Instant system_time) const;

  [[nodiscard]] std::string to_json() const;
};

std::string_view op_name(Life::Change::Op op);

// `key` is as for Entity::named. An entity that the table never had has no beliefs.
Result<Life> life_of(const table::Workspace& workspace, const config::Table& settings,
                     const table::Table& table, const config::Named<std::string>& key);

}  // namespace varve::explain
