// An ObjectStore in a bucket of S3, or of a compatible server that honours conditional writes.
#pragma once

#include <memory>

#include "store/location.h"
#include "store/object_store.h"

namespace varve::store::s3 {

std::shared_ptr<ObjectStore> open_store(const Location& location);

}  // namespace varve::store::s3
