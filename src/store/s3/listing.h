// Listing a bucket, with several requests at once when it takes more than a page.
#pragma once

#include "store/s3/bucket.h"

namespace varve::store::s3 {

// Returns every object under `prefix` whose key comes after `after`, in order of key.
Result<std::vector<ObjectInfo>> list_all(Bucket& bucket, const std::string& prefix,
                                         std::string after);

}  // namespace varve::store::s3
