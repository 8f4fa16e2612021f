// Tracing a landed record back to its object and offset, or its shard and sequence number.
#pragma once

#include "explain/life.h"

namespace varve::explain {

// Reads the `_origin_` members (base/origin.h) of each change's record, in the lake or its archive.
// A landed file that cannot be read is a warning.
void add_origins(store::ObjectStore& lake, std::span<const table::LedgerEntry> ledger, Life& life);

}  // namespace varve::explain
