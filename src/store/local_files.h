// Looking at the files under a folder.
#pragma once

#include <sys/stat.h>

#include <cerrno>

#include "store/object_store.h"

namespace varve::store {

// "cannot <action>: <cause>", at the path.
Error os_error(std::string_view action, const std::string& path, int number = errno);

ObjectInfo info_of(std::string key, const struct stat& file);

// As ObjectStore::list. Follows symbolic links, but not round in circles.
Result<std::vector<ObjectInfo>> list_tree(const std::string& root, std::string_view folder,
                                          std::string_view after);

}  // namespace varve::store
