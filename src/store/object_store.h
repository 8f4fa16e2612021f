// All of Varve's storage I/O goes through this interface, so a test can fail any call.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/time.h"

namespace varve::store {

struct ObjectInfo {
  std::string key;  // It is relative to the store's root, with `/` between its parts.
  uint64_t size = 0;
  std::string stamp;  // This ETag, or these file times, change whenever the bytes may have.
  Instant modified = 0;
};

// What a versioned bucket still has of an object that was replaced or deleted.
struct OldVersion {
  std::string key;
  std::string id;
  uint64_t size = 0;
  std::string stamp;  // It is empty for the marker that a deletion leaves.
};

// Reads one version of an object. It is safe to use from several threads.
class ObjectReader {
 public:
  virtual ~ObjectReader() = default;

  [[nodiscard]] virtual const ObjectInfo& info() const = 0;

  // Fills all of `into`, which must lie within the object. It fails with Conflict if the object has
  // changed.
  virtual Status read(uint64_t offset, std::span<char> into) = 0;

  // Returns the fewest bytes that are worth a call, which is many if each call is a round trip.
  [[nodiscard]] virtual size_t read_size() const { return size_t{256} << 10; }

  // Returns how many reads of that size are worth making at once.
  [[nodiscard]] virtual size_t concurrency() const { return 1; }
};

enum class WriteMode {
  Create,   // The write is durable, and fails with Conflict if the key exists.
  Replace,  // The write is durable, and replaces any object with the key.
  Cache,    // The write replaces any object with the key, but a crash may lose or damage it.
};

// The object appears whole at finish(), or not at all.
class ObjectWriter {
 public:
  virtual ~ObjectWriter() = default;
  virtual Status write(std::string_view bytes) = 0;

  // Fails with ErrorKind::Unknown when the object may have appeared.
  virtual Status finish() = 0;
};

// A folder, or a bucket and prefix. It is safe to use from several threads.
class ObjectStore {
 public:
  virtual ~ObjectStore() = default;

  // Returns a path or s3:// URL, for messages and for other programs. The empty key is the root.
  [[nodiscard]] virtual std::string url(std::string_view key) const = 0;

  // Returns every object at any depth under `folder` (empty, or ending in `/`) whose key comes
  // after `after`, in order of key. A folder that is not there is empty.
  virtual Result<std::vector<ObjectInfo>> list(std::string_view folder, std::string_view after) = 0;

  // Fails with NotFound if there is no such object.
  virtual Result<std::unique_ptr<ObjectReader>> open(std::string_view key) = 0;

  // Does the same for an object of which only some parts will be read, so it fetches none ahead.
  virtual Result<std::unique_ptr<ObjectReader>> open_sparse(std::string_view key) {
    return open(key);
  }

  virtual Result<std::unique_ptr<ObjectWriter>> write(std::string_view key, WriteMode mode) = 0;

  // Succeeds if the object was not there. The versions that a bucket keeps of it go too. If they
  // cannot, the current call is warned.
  virtual Status remove(std::string_view key) = 0;

  // Does the same for an object that has been copied elsewhere. Versions with other bytes stay.
  virtual Status remove_copied(const ObjectInfo& object) { return remove(object.key); }

  // Destroys what the store still keeps under `folder` that no listing shows: earlier versions of
  // objects, and unfinished writes.
  virtual Status purge(std::string_view /*folder*/) { return {}; }

  // These list the earlier versions of objects that hold any bytes, and open one of them.
  virtual Result<std::vector<OldVersion>> old_versions(std::string_view /*folder*/) { return {}; }
  virtual Result<std::unique_ptr<ObjectReader>> open_old(const OldVersion& version) {
    return open(version.key);
  }

  // Removes a folder whose objects are gone. It does nothing in a store that has no real folders.
  virtual Status forget_folder(std::string_view /*folder*/) { return {}; }

  // Returns the region that the store says it is in, or an empty string for a local folder.
  virtual Result<std::string> region() { return std::string(); }

  // Returns how many small calls are worth making at once, which is many if each is a round trip.
  [[nodiscard]] virtual size_t concurrency() const { return 1; }

  // Counts the bytes of objects that have been fetched through this store.
  [[nodiscard]] virtual uint64_t bytes_read() const { return 0; }

  Result<std::string> get(std::string_view key);
  Result<std::optional<std::string>> get_if_present(std::string_view key);
  Status put(std::string_view key, std::string_view bytes, WriteMode mode);
};

// Returns the Conflict error for an object that was changed while it was being read.
Error file_changed(std::string url);

// Reads the whole object, and returns its Checksum (base/hash.h).
Result<std::string> checksum_of(ObjectReader& object);

// Writes the object's bytes to `copy`, and returns their Checksum. The caller finishes the copy.
Result<std::string> copy_bytes(ObjectReader& object, ObjectWriter& copy);

}  // namespace varve::store
