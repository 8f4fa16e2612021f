// Pulling from a folder of this machine.
#include <fcntl.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "base/descriptor.h"
#include "base/parallel.h"
#include "onboard/exports.h"
#include "pull/source.h"
#include "store/local_files.h"
#include "store/local_store.h"

namespace varve::pull {
namespace {

// A file must have stood still for so long. That catches a writer that opens it again for each
// piece, or any writer if the system does not tell of them.
constexpr Duration kQuiet = 500 * kMillisecond, kQuietIfUnknown = 2 * kSecond;

enum class Writers { None, Some, Unknown };

// Linux grants a read lease only on a file that no one has open for writing, and only to its owner.
// Over a network it refuses one for other reasons too.
Writers writers_of(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file || !store::is_on_own_disk(file.get())) return Writers::Unknown;
  // A writer that comes while the lease is held causes a signal, and this one is ignored.
  fcntl(file.get(), F_SETSIG, SIGURG);
  if (fcntl(file.get(), F_SETLEASE, F_RDLCK) == 0) return Writers::None;
  return errno == EAGAIN ? Writers::Some : Writers::Unknown;
}

class Folder final : public Source {
 public:
  Folder(Root root, bool has_names, const config::Config& config)
      : root_(std::move(root)),
        has_names_(has_names),
        config_(config),
        store_(store::open_local_store(root_.folder)) {}

  Result<std::vector<store::ObjectInfo>> list() override {
    const std::string path = url(root_.file);
    struct stat status{};
    if (stat(path.c_str(), &status) != 0) {
      Error error = store::os_error("look at", path);
      return fail(storage_error("source-down", error.message, "check `url`, then pull again")
                      .at(error.file));
    }
    const bool is_folder = S_ISDIR(status.st_mode);
    if (is_folder && !has_names_) return fail(needs_name(path));
    if (!is_folder && has_names_) {
      return fail(usage_error("bad-config", "this is a file, and `name` is for a folder",
                              "give its folder as `url`, or remove `name`")
                      .at(path));
    }
    std::vector files = {store::info_of(root_.file, status)};
    if (is_folder) files = TRY(onboard::list_exports(*store_, config_));
    listed_at_ = system_now();
    return files;
  }

  Result<Fetched> fetch(const store::ObjectInfo& file, const std::string& /*known*/) override {
    const Writers writers = writers_of(url(file.key));
    if (writers == Writers::Some) return fail(store::file_changed(url(file.key)));
    TRY(wait_until(std::min(file.modified, listed_at_) +
                   (writers == Writers::None ? kQuiet : kQuietIfUnknown)));
    auto content = store_->open(file.key);
    // A file that is gone was most likely renamed by its writer.
    if (content ? (*content)->info().stamp != file.stamp
                : content.error().kind == ErrorKind::NotFound)
      return fail(store::file_changed(url(file.key)));
    return Fetched{TRY(std::move(content)), file.stamp};
  }

  [[nodiscard]] std::string url(const std::string& key) const override { return store_->url(key); }
  [[nodiscard]] size_t concurrency() const override { return core_count(); }

 private:
  Root root_;
  bool has_names_;
  const config::Config& config_;
  std::shared_ptr<store::ObjectStore> store_;
  Instant listed_at_ = 0;
};

}  // namespace

OpenedSource open_folder(const config::Pull& pull, const config::Config& config) {
  const std::filesystem::path path = settings_path(pull.url, config);
  // One file keeps its own name, even if it is a link to another.
  Root root = Root::of(pull, path.lexically_normal());
  root.folder = TRY(store::locate(root.folder + "/", ".")).url;
  return std::make_unique<Folder>(std::move(root), !pull.names.empty(), config);
}

}  // namespace varve::pull
