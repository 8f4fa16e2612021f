#include "store/s3/store.h"

#include <atomic>
#include <mutex>

#include "base/call.h"
#include "base/hash.h"
#include "store/s3/listing.h"
#include "store/s3/transfer.h"

namespace varve::store::s3 {
namespace {

constexpr std::string_view kProbe = ".varve-probe-";

class Store final : public ObjectStore {
 public:
  Store(std::shared_ptr<Bucket> bucket, std::string prefix)
      : bucket_(std::move(bucket)), prefix_(std::move(prefix)) {}

  [[nodiscard]] std::string url(std::string_view key) const override {
    std::string url = bucket_->url(whole(key));
    if (key.empty() && !prefix_.empty()) url.pop_back();
    return url;
  }

  [[nodiscard]] size_t concurrency() const override { return kConcurrency; }
  [[nodiscard]] uint64_t bytes_read() const override { return bucket_->bytes_read(); }
  Result<std::string> region() override { return bucket_->region(); }

  Result<std::vector<ObjectInfo>> list(std::string_view folder, std::string_view after) override {
    auto found = TRY(list_all(*bucket_, whole(folder), after > folder ? whole(after) : ""));
    for (ObjectInfo& object : found) object.key.erase(0, prefix_.size());
    // Consoles and Hadoop mark a folder with an empty object of its name.
    std::erase_if(found, [](const ObjectInfo& object) {
      return object.key.empty() || object.key.ends_with('/') || object.key.starts_with(kProbe);
    });
    return found;
  }

  Result<std::unique_ptr<ObjectReader>> open(std::string_view key) override {
    return open_object(bucket_, whole(key), std::string(key), kReadAhead);
  }

  Result<std::unique_ptr<ObjectReader>> open_sparse(std::string_view key) override {
    return open_object(bucket_, whole(key), std::string(key), 1);
  }

  Result<std::unique_ptr<ObjectWriter>> write(std::string_view key, WriteMode mode) override {
    if (mode == WriteMode::Create) TRY(require_conditional_writes());
    return write_object(bucket_, whole(key), mode);
  }

  Status remove(std::string_view key) override { return destroy(whole(key), ""); }

  Status remove_copied(const ObjectInfo& object) override {
    return destroy(whole(object.key), object.stamp);
  }

  Status purge(std::string_view folder) override {
    for (const OldVersion& version : TRY(bucket_->old_versions(whole(folder))))
      TRY(bucket_->remove(version.key, version.id));
    return bucket_->abandon_uploads(whole(folder));
  }

  Result<std::vector<OldVersion>> old_versions(std::string_view folder) override {
    auto versions = TRY(bucket_->old_versions(whole(folder)));
    std::erase_if(versions, [](const OldVersion& version) { return version.size == 0; });
    for (OldVersion& version : versions) version.key.erase(0, prefix_.size());
    return versions;
  }

  Result<std::unique_ptr<ObjectReader>> open_old(const OldVersion& version) override {
    return open_object(bucket_, whole(version.key), version.key, kReadAhead, version.id);
  }

 private:
  [[nodiscard]] std::string whole(std::string_view key) const { return prefix_ + std::string(key); }

  // If a stamp is given, only the versions that have it are destroyed.
  Status destroy(const std::string& key, const std::string& stamp) {
    if (TRY(bucket_->remove(key)) == Bucket::Removal::Gone || leaves_versions_) return {};
    const Status destroyed = destroy_versions(key, stamp);
    if (destroyed || destroyed.error().kind == ErrorKind::Transient) return destroyed;
    if (leaves_versions_.exchange(true)) return {};
    Call::current().warn(
        storage_error("versions-left",
                      "the bucket keeps the earlier versions of the files that were deleted: " +
                          destroyed.error().message,
                      "allow s3:ListBucketVersions and s3:DeleteObjectVersion, or give the bucket "
                      "a lifecycle rule that expires them")
            .at(url("")));
    return {};
  }

  // A marker goes only once it hides nothing, or else an earlier version would come back.
  Status destroy_versions(const std::string& key, const std::string& stamp) {
    bool spared = false;
    for (const OldVersion& version : TRY(bucket_->old_versions(key))) {
      if (version.key != key) continue;
      const bool stays = version.stamp.empty() ? spared : !stamp.empty() && version.stamp != stamp;
      if (!stays) TRY(bucket_->remove(key, version.id));
      spared |= stays;
    }
    if (!spared) return {};
    Call::current().warn(storage_error("versions-left",
                                       "the bucket keeps earlier versions of this file, which have "
                                       "other bytes than were copied",
                                       "delete them yourself if they are not wanted")
                             .at(bucket_->url(key)));
    return {};
  }

  // Some servers accept If-None-Match and overwrite anyway, which would lose commits in silence.
  Status require_conditional_writes() {
    const std::lock_guard lock(mutex_);
    if (probed_) return {};
    const std::string key = whole(kProbe) + random_uuid();
    TRY(bucket_->put({key, true, random_uuid()}, "first"));
    const Status second = bucket_->put({key, true, random_uuid()}, "second");
    std::ignore = bucket_->remove(key);  // A probe that stays behind is never listed.
    if (second) {
      return fail(storage_error("no-conditional-writes",
                                "the server ignores If-None-Match, so writers could overwrite "
                                "each other's commits",
                                "upgrade it, or use a store that has conditional writes")
                      .at(url("")));
    }
    probed_ = second.error().kind == ErrorKind::Conflict;
    return probed_ ? Status() : second;
  }

  std::shared_ptr<Bucket> bucket_;
  std::string prefix_;  // It is empty, or ends in `/`.
  std::mutex mutex_;
  bool probed_ = false;
  std::atomic<bool> leaves_versions_ = false;
};

}  // namespace

std::shared_ptr<ObjectStore> open_store(const Location& location) {
  const std::string path = location.url.substr(std::string_view("s3://").size()) + '/';
  const size_t slash = path.find('/');
  return std::make_shared<Store>(std::make_shared<Bucket>(path.substr(0, slash), location),
                                 path.substr(slash + 1));
}

}  // namespace varve::store::s3
