// Deleting the data files that a table no longer names, beside running readers and writers.
#pragma once

#include <vector>

#include "history/notes.h"

namespace varve::history {

// How long a file is left to a reader after it was replaced, and to its writer before the commit.
inline constexpr Duration kDefaultGrace = kDay;

// Whether a key under the table's folder is in one of its partitions.
bool is_data_key(const Table& table, std::string_view key);

// The files that the table does not name, and has not within `grace`. Changes nothing.
Result<std::vector<store::ObjectInfo>> find_orphans(const Table& table, Duration grace);

// Deletes and returns them. It first commits a cutoff, which makes any writer whose files may be
// among them start over, so even a grace of 0 loses nothing: it only fails running queries.
Result<std::vector<store::ObjectInfo>> clean_up(Table& table, Duration grace);

// That cutoff alone.
Status commit_cutoff(Table& table, Duration grace);

// Deletes all of a table's caches, and then saves `notes` again.
Status remove_caches(const Table& table, const Notes& notes);

// Deletes a table's folder from a history root. If this is cut short, the rest is never read as a
// whole history.
Status remove_history(store::ObjectStore& history, const config::TableName& name);

// Deletes all that is under `folder`, with what the store keeps of it out of sight.
Status remove_folder(store::ObjectStore& store, const std::string& folder);

Status remove_objects(store::ObjectStore& store, std::span<const store::ObjectInfo> objects);

}  // namespace varve::history
