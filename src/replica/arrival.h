// Giving a replica some landed files and the task ledgers that count them, all or nothing.
//
// With the files alone, a promoted replica would land their records again. With the ledgers alone,
// it would never have them. So the files first wait under the replica's history root, where one
// more object then names them and holds the ledgers. From there on the replica can finish by
// itself.
#pragma once

#include <span>
#include <string>

#include "table/workspace.h"
#include "tasks/ledger.h"

namespace varve::replica {

inline constexpr std::string_view kArrivalsFolder = "_ingest/arrivals/";

// `files` are keys in `lake`. Nothing of this shows until finish_arrivals() is called.
Status send_arrival(store::ObjectStore& lake, std::span<const std::string> files,
                    std::span<const tasks::LedgerCopy> ledgers, const table::Replica& replica);

// Puts in their places the files and ledgers of each arrival that is whole. It is safe beside
// another process that does the same.
Status finish_arrivals(store::ObjectStore& lake, store::ObjectStore& history);

}  // namespace varve::replica
