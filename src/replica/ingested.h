// What `ingest` keeps of a table, as a copy must have it to go on where the source stopped: the
// task ledgers, exactly the lake's files that those count, the staged files and the error records.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "lake/listing.h"
#include "table/workspace.h"
#include "tasks/ledger.h"

namespace varve::replica {

// The task ledgers of one history. It reads each whole only once, however many tables there are.
class Ledgers {
 public:
  explicit Ledgers(store::ObjectStore& history) : history_(&history) {}

  // Returns, up to date, those of the datasets that feed a table, under the datasets' names.
  Result<std::map<std::string, const tasks::Ledger*>> feeding(const config::Table& table);

 private:
  store::ObjectStore* history_;
  std::map<std::string, tasks::Ledger> ledgers_;
};

struct Ingested {
  std::vector<tasks::LedgerCopy> ledgers;  // It is empty if no dataset feeds the table.
  // These are the table's raw files, without those that landed after the ledgers were read.
  std::vector<lake::File> raw;
  std::vector<std::string> obsolete;  // The target's ledgers need these keys, and the new ones not.
};

// Reads all this as of one moment, beside ingests that are running. It copies the staged files and
// the error records to the history root `target`, and leaves the rest to the caller.
Result<Ingested> read_ingested(const config::Table& table, store::ObjectStore& lake,
                               store::ObjectStore& history, Ledgers& ledgers,
                               store::ObjectStore& target);

}  // namespace varve::replica
