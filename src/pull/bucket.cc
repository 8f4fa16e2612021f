// Pulling from S3, where an object appears only when it is whole.
#include <algorithm>

#include "formats/bytes/made_stream.h"
#include "onboard/exports.h"
#include "pull/source.h"

namespace varve::pull {
namespace {

// Lets store::copy_bytes fill a temporary file.
class Spool final : public store::ObjectWriter {
 public:
  explicit Spool(formats::TemporaryObject& file) : file_(file) {}
  Status write(std::string_view bytes) override { return file_.append(bytes); }
  Status finish() override { return {}; }

 private:
  formats::TemporaryObject& file_;
};

class Bucket final : public Source {
 public:
  Bucket(std::shared_ptr<store::ObjectStore> store, std::string file, const config::Config& config)
      : store_(std::move(store)), file_(std::move(file)), config_(config) {}

  Result<std::vector<store::ObjectInfo>> list() override {
    if (file_.empty()) return onboard::list_exports(*store_, config_);
    return std::vector{TRY(store_->open(file_))->info()};
  }

  // The content may be read twice, and is downloaded once.
  Result<Fetched> fetch(const store::ObjectInfo& file, const std::string& /*known*/) override {
    const auto object = TRY(store_->open(file.key));
    auto copy = TRY(formats::TemporaryObject::create());
    Spool spool(*copy);
    TRY(store::copy_bytes(*object, spool));
    return Fetched{std::move(copy), object->info().stamp};
  }

  [[nodiscard]] std::string url(const std::string& key) const override { return store_->url(key); }

  // Each fetch holds a part of its object in memory.
  [[nodiscard]] size_t concurrency() const override {
    return std::min<size_t>(store_->concurrency(), 8);
  }

 private:
  std::shared_ptr<store::ObjectStore> store_;
  std::string file_;
  const config::Config& config_;
};

}  // namespace

OpenedSource open_bucket(const config::Pull& pull, const config::Config& config) {
  const Root root = Root::of(pull, pull.url);
  if (pull.names.empty() && root.file.empty()) return fail(needs_name(pull.url));
  return std::make_unique<Bucket>(TRY(store::open_store({TRY(store::locate(root.folder, ".")).url,
                                                         pull.region, pull.endpoint})),
                                  root.file, config);
}

}  // namespace varve::pull
