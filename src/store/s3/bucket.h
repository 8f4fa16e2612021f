// The S3 requests that Varve makes, on whole keys. Each is retried after a passing fault.
#pragma once

#include <atomic>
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
  std::string next;  // This token asks for the next page. It is empty on the last one.
};

struct PageQuery {
  std::string prefix;
  std::string after;
  // If it is set, the page names the folders under the prefix, and not what they hold.
  bool one_level = false;
  std::string token;  // It is the `next` of the previous page.
};

// An object that is being written.
struct Upload {
  std::string key;
  bool create = false;  // If it is set, the write succeeds only if the key is free.
  std::string token;    // It is stored with the object, to tell this write from another's.
  std::string id;       // It identifies a multipart upload.
};

// A Bucket is safe to use from several threads. It makes its client at the first request.
class Bucket {
 public:
  // Of the location, only the region and the endpoint are used.
  Bucket(std::string name, Location location);
  ~Bucket();

  [[nodiscard]] std::string url(std::string_view key) const;
  Result<std::string> region();

  Result<Page> list(const PageQuery& query);

  // Reads as much of the range as the object has. If a `stamp` is given and the object no longer
  // has it, the call fails with Conflict.
  Result<ObjectInfo> get(const std::string& key, uint64_t offset, std::span<char> into,
                         const std::string& stamp, const std::string& version = "");

  // These two succeed and fail as ObjectWriter::finish does.
  Status put(const Upload& upload, std::string_view bytes);
  Status complete(const Upload& upload, std::span<const std::string> part_stamps);

  Result<std::string> begin(const Upload& upload);
  Result<std::string> put_part(const Upload& upload, int number, std::string_view bytes);
  Status abandon(const Upload& upload);

  // In a bucket that keeps versions, a deletion that names none only hides them behind a marker.
  enum class Removal { Gone, Hidden };
  Result<Removal> remove(const std::string& key, const std::string& version = "");

  // Returns the versions that are not the latest, and after them all the markers.
  Result<std::vector<OldVersion>> old_versions(const std::string& prefix);
  Status abandon_uploads(const std::string& prefix);

  [[nodiscard]] uint64_t bytes_read() const { return bytes_read_; }

 private:
  std::atomic<uint64_t> bytes_read_ = 0;
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace varve::store::s3
