// Where a store is, and how to open it.
#pragma once

#include <memory>
#include <string>

#include "store/object_store.h"

namespace varve::store {

struct Location {
  std::string url;       // An absolute path, or s3://bucket/prefix. No trailing slash.
  std::string region;    // Empty: as the AWS CLI finds it.
  std::string endpoint;  // Likewise.

  [[nodiscard]] bool is_s3() const { return url.starts_with("s3://"); }
};

// An s3:// URL as it is, or a path made absolute against `folder`.
Result<Location> locate(std::string_view text, const std::string& folder);

// Does no I/O: a store that is out of reach fails at its first call.
Result<std::shared_ptr<ObjectStore>> open_store(const Location& location);

}  // namespace varve::store
