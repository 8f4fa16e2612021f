// An ObjectStore in a folder of a POSIX file system that has hard links.
#pragma once

#include <memory>
#include <string>

#include "store/object_store.h"

namespace varve::store {

std::shared_ptr<ObjectStore> open_local_store(std::string root);

// The rest serves WriteGroup. This tells whether a store is a folder whose disk can be synced
// whole.
bool can_sync_together(const ObjectStore& store);

// Starts to create a file in such a store, and syncs nothing until finish_together is given it.
Result<std::unique_ptr<ObjectWriter>> write_unsynced(const ObjectStore& store,
                                                     std::string_view key);
std::vector<Status> finish_together(std::span<ObjectWriter* const> writers);

}  // namespace varve::store
