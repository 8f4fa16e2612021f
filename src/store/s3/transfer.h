// Reading a bucket's objects in ranges, and writing them in parts.
#pragma once

#include "store/s3/bucket.h"

namespace varve::store::s3 {

// The request that finds an object's size also brings this many bytes, which are all of a small
// one.
inline constexpr size_t kReadAhead = size_t{256} << 10;

// `name` is the key that the reader's info shows. If `version` is empty, the latest version is
// opened.
Result<std::unique_ptr<ObjectReader>> open_object(std::shared_ptr<Bucket> bucket, std::string key,
                                                  std::string name, size_t read_ahead,
                                                  std::string version = "");

std::unique_ptr<ObjectWriter> write_object(std::shared_ptr<Bucket> bucket, std::string key,
                                           WriteMode mode);

}  // namespace varve::store::s3
