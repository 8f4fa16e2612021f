// The S3 requests that Varve makes, on whole keys. Each is retried after a passing fault.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "store/location.h"
#include "store/object_store.h"

namespace varve::store::s3 {

inline constexpr size_t kConcurrency = 16;

struct Page {
  std::vector<ObjectInfo> objects;
  std::vector<std::string> folders;
  std::string next;  // Empty on the last page.
};

struct PageQuery {
  std::string prefix;
  std::string after;
  bool one_level = false;  // Names the folders under the prefix, in place of what they hold.
  std::string token;       // The `next` of the page before.
};

// One object on its way in.
struct Upload {
  std::string key;
  bool create = false;  // Only if the key is free.
  std::string token;    // Stored with the object, to tell this write from another's.
  std::string id;       // Of a multipart upload.
};

// Safe to use from several threads. Makes its client at the first request.
class Bucket {
 public:
  // Of the location, only the region and the endpoint are used.
  Bucket(std::string name, Location location);
  ~Bucket();

  [[nodiscard]] std::string url(std::string_view key) const;
  Result<Access> access();
  Result<std::string> region();

  Result<Page> list(const PageQuery& query);

  // Reads as much of the range as the object has. With a `stamp`, Conflict if that has changed.
  Result<ObjectInfo> get(const std::string& key, uint64_t offset, std::span<char> into,
                         const std::string& stamp, const std::string& version = "");

  // These two have the outcomes of ObjectWriter::finish.
  Status put(const Upload& upload, std::string_view bytes);
  Status complete(const Upload& upload, std::span<const std::string> part_stamps);

  Result<std::string> begin(const Upload& upload);
  Result<std::string> put_part(const Upload& upload, int number, std::string_view bytes);
  Status abandon(const Upload& upload);

  Status remove(const std::string& key, const std::string& version = "");
  Result<std::vector<OldVersion>> old_versions(const std::string& prefix);
  Status abandon_uploads(const std::string& prefix);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace varve::store::s3
