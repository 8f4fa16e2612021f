// The working files of `ingest` and `serve` that mention an entity, for an erasure's receipt.
//
// An erasure does not rewrite them: other processes go on from them, or they are the record of who
// asked what.
#pragma once

#include <string_view>

#include "maintain/holders.h"
#include "table/entity.h"

namespace varve::maintain {

// The servers' logs of queries are in this folder under the history root.
inline constexpr std::string_view kQueryLogFolder = "_serve/queries/";

// Searches the records that have yet to land, the task ledgers of the table's datasets and the logs
// of queries, under one history root. Text is all there is to go by.
Status find_mentions(store::ObjectStore& history, const config::Table& settings,
                     const table::Entity& entity, Holders& holders);

}  // namespace varve::maintain
