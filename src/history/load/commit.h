// The last step of a load: its ledger, and the one write to the log that makes it count.
#pragma once

#include <vector>

#include "history/load.h"

namespace varve::history {

// A load whose rows are written.
struct PreparedLoad {
  Instant system_time = 0;
  Instant started = 0;  // By the real clock, before the first of its files was written.
  Shape shape;
  std::vector<LedgerEntry> entries;  // None if no delivery was taken: then there is no commit.
  std::vector<delta::DataFile> files;
  int64_t next_id = 0;
  LoadReport report;
  bool only_alters = false;  // It has no entries, and is committed for its shape alone.
};

Refusal refusal_of(const Delivery& delivery, Error error);

// Sets the report's system time, unless this is only a plan. Conflict if another load came first.
Status commit_load(Table& table, const config::Table& settings, const LoadRequest& request,
                   PreparedLoad& load);

// Removes the files of a load that is sure never to be committed.
Status discard_load(const Table& table, const PreparedLoad& load);

}  // namespace varve::history
