// Looking at the files under a folder.
#pragma once

#include <sys/stat.h>

#include <cerrno>

#include "store/object_store.h"

namespace varve::store {

// Returns the error "cannot <action>: <cause>", with `path` as its place.
Error os_error(std::string_view action, const std::string& path, int number = errno);

// Tells whether an open file is on one of the usual file systems of this machine's own disks, and
// not on a network's.
bool is_on_own_disk(int descriptor);

ObjectInfo info_of(std::string key, const struct stat& file);

// Lists files as ObjectStore::list does. It follows symbolic links, except those that form a cycle.
Result<std::vector<ObjectInfo>> list_tree(const std::string& root, std::string_view folder,
                                          std::string_view after);

}  // namespace varve::store
