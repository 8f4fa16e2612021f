// Deleting a table's files from its store.
#pragma once

#include <span>

#include "table/notes.h"

namespace varve::table {

// Tells whether a key under the table's folder is in one of its partitions.
bool is_data_key(const Table& table, std::string_view key);

// Deletes all of a table's caches, and then saves `notes` again.
Status remove_caches(const Table& table, const Notes& notes);

// Deletes a table's folder from a history root. If this is cut short, the rest is never read as a
// whole history.
Status remove_history(store::ObjectStore& history, const config::TableName& name);

// Deletes everything under `folder`, including old versions and unfinished writes that no listing
// shows.
Status remove_folder(store::ObjectStore& store, const std::string& folder);

Status remove_objects(store::ObjectStore& store, std::span<const store::ObjectInfo> objects);

}  // namespace varve::table
