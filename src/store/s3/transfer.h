// Objects out of a bucket in ranges, and into it in parts.
#pragma once

#include "store/s3/bucket.h"

namespace varve::store::s3 {

// `name` is the key that the reader's info shows. With no `version` it is the latest.
Result<std::unique_ptr<ObjectReader>> open_object(std::shared_ptr<Bucket> bucket, std::string key,
                                                  std::string name, std::string version = "");

std::unique_ptr<ObjectWriter> write_object(std::shared_ptr<Bucket> bucket, std::string key,
                                           WriteMode mode);

}  // namespace varve::store::s3
