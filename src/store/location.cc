#include "store/location.h"

#include <filesystem>

#include "base/text.h"
#include "store/local_store.h"
#include "store/s3/store.h"

namespace varve::store {

Result<Location> locate(std::string_view text, const std::string& folder) {
  Location location{.url = std::string(text)};
  if (text.empty() || text == "s3://" || text.starts_with("s3:///") ||
      (!location.is_s3() && text.contains("://"))) {
    return fail(usage_error("bad-location", in_quotes(text) + " is not a place that Varve can use",
                            "give a folder, or s3://bucket/prefix"));
  }
  if (!location.is_s3()) {
    std::error_code unreadable;
    const auto path = std::filesystem::absolute(std::filesystem::path(folder) / text, unreadable);
    const auto resolved = std::filesystem::weakly_canonical(path, unreadable);
    location.url = unreadable ? path.lexically_normal() : resolved;
  }
  while (location.url.size() > 1 && location.url.ends_with('/')) location.url.pop_back();
  return location;
}

Result<std::shared_ptr<ObjectStore>> open_store(const Location& location) {
  return location.is_s3() ? s3::open_store(location) : open_local_store(location.url);
}

}  // namespace varve::store
