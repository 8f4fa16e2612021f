// The last step of a load: its ledger, and the one write to the log that makes it count.
#pragma once

#include <vector>

#include "load/load.h"

namespace varve::load {

// A load whose rows are written.
struct PreparedLoad {
  Instant system_time = 0;
  Instant started = 0;  // It is the real time before the first of the load's files was written.
  table::SchemaVersion schema;
  std::vector<table::LedgerEntry>
      entries;  // If no delivery was taken there are none, and there is nothing to commit.
  std::vector<delta::DataFile> files;
  int64_t next_id = 0;
  LoadReport report;
  bool only_alters = false;  // It has no entries, and is committed for its schema version alone.
};

table::Refusal refusal_of(const Delivery& delivery, Error error);

// Commits the load and sets the report's system time, unless this is only a plan. It fails with
// Conflict if another load came first.
Status commit_load(table::Table& table, const config::Table& settings, const LoadRequest& request,
                   PreparedLoad& load);

// Removes the files of a load that is sure never to be committed.
Status discard_load(const table::Table& table, const PreparedLoad& load);

}  // namespace varve::load
