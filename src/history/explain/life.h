// One entity's life on both axes of time, with where each change came from. Reads no SQL, and
// applies no grants: it is for the table's owner.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "history/ledger.h"
#include "history/workspace.h"

namespace varve::history {

struct Life {
  using Values = config::Named<std::optional<std::string>>;  // Nothing is NULL.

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
    std::vector<Cell> cells;  // Those that differ.
    std::string owner;

    // The record that said so. Empty for a deletion from a snapshot, which has `lacked_by`: the
    // files of the delivery that had no such record.
    std::string file;
    int64_t record = 0;
    std::vector<std::string> lacked_by;

    config::Named<std::string> origin;  // For ingested data: dataset, uri, offset and so on.
  };

  config::TableName table;
  config::Named<std::string> key;
  std::vector<Belief> beliefs;  // In order of system time, then valid time.
  std::vector<Change> changes;  // In order of valid time, then system time.

  // The commits that began or ended a change, oldest first.
  std::vector<std::pair<Instant, CommitDetail>> commits;

  std::vector<Error> faults;  // Its bad values and records that were let by.
  std::optional<Instant> erased_at;
  std::vector<Error> warnings;

  // Null if there is none at that system time.
  [[nodiscard]] const CommitDetail* commit_at(Instant system_time) const;

  [[nodiscard]] std::string to_json() const;
};

std::string_view op_name(Life::Change::Op op);

// `key` is as for Entity::named. An entity that the table never had has no beliefs.
Result<Life> life_of(const Workspace& workspace, const config::Table& settings, const Table& table,
                     const config::Named<std::string>& key);

}  // namespace varve::history
