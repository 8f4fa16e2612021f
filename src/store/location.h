// Where a store is, and how to open it.
#pragma once

#include <memory>
#include <string>

#include "store/object_store.h"

namespace varve::store {

struct Location {
  std::string url;  // It is an absolute path or s3://bucket/prefix, with no trailing slash.
  // If the region or the endpoint is empty, it is found as the AWS CLI finds it.
  std::string region;
  std::string endpoint;

  [[nodiscard]] bool is_s3() const { return url.starts_with("s3://"); }
};

// Keeps an s3:// URL as it is, and resolves a relative path against `folder`.
Result<Location> locate(std::string_view text, const std::string& folder);

// Does no I/O: a store that is out of reach fails at its first call.
Result<std::shared_ptr<ObjectStore>> open_store(const Location& location);

}  // namespace varve::store
