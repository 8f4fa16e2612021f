// Erasing an entity from the error records that `varve ingest` keeps under the history's root.
#pragma once

#include "history/upkeep/entity.h"

namespace varve::history {

// Such a record never became a row, so it goes if its text names the entity. Returns how many did,
// or with `plan` would.
Result<uint64_t> erase_ingest_errors(const Table& table, const Entity& entity, bool plan);

}  // namespace varve::history
