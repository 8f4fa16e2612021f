// An ObjectStore in a folder of a POSIX file system that has hard links.
#pragma once

#include <memory>
#include <string>

#include "store/object_store.h"

namespace varve::store {

std::shared_ptr<ObjectStore> open_local_store(std::string root);

}  // namespace varve::store
