#include "store/local_store.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <ctime>
#include <filesystem>
#include <map>
#include <mutex>

#include "base/descriptor.h"
#include "base/hash.h"
#include "base/parallel.h"
#include "store/local_files.h"

namespace varve::store {
namespace {

// A reader may outlive its store.
using ByteCount = std::shared_ptr<std::atomic<uint64_t>>;

std::string parent_of(const std::string& path) {
  return path.substr(0, std::max<size_t>(path.rfind('/'), 1));
}

Status sync_folder(const std::string& path) {
  const Descriptor folder(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder || fsync(folder.get()) != 0) return fail(os_error("sync the folder", path));
  return {};
}

enum class Syncing { Now, Later };

Status make_folders(const std::string& path, Syncing syncing) {
  // A group's folders are mostly new, and looking first would cost half as much as making them.
  if (syncing == Syncing::Later && mkdir(path.c_str(), 0777) == 0) return {};
  if (access(path.c_str(), F_OK) == 0) return {};
  TRY(make_folders(parent_of(path), syncing));
  if (mkdir(path.c_str(), 0777) != 0 && errno != EEXIST) return fail(os_error("create", path));
  return syncing == Syncing::Now ? sync_folder(parent_of(path)) : Status();
}

Instant instant_of(const timespec& time) { return time.tv_sec * kSecond + time.tv_nsec / 1000; }

bool operator==(const timespec& a, const timespec& b) {
  return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

// A writer can put the modification time back, but not the change time. That also moves when the
// file gains or loses a name or has its permissions changed, which leaves its bytes alone.
bool was_written(const struct stat& before, const struct stat& now) {
  if (now.st_size != before.st_size || now.st_mtim != before.st_mtim) return true;
  return now.st_ctim != before.st_ctim && now.st_nlink == before.st_nlink &&
         now.st_mode == before.st_mode && now.st_uid == before.st_uid &&
         now.st_gid == before.st_gid;
}

// Makes sure that any write which a reader could see a part of will move the file's times. A write
// sets them as it starts, and by a clock that ticks only every few milliseconds. So this waits for
// the tick after the last change, and then for a write that is still under way: seeking to data
// takes the lock that such a write holds.
void wait_for_writers(const Descriptor& file, const struct stat& status) {
  constexpr off_t kPage = 4096;  // A smaller file is copied in one step.
  constexpr Duration kLongestTick = 10 * kMillisecond;
  if (status.st_size <= kPage) return;
  for (timespec now{}; clock_gettime(CLOCK_REALTIME_COARSE, &now) == 0;) {
    const Duration ahead = instant_of(status.st_ctim) - instant_of(now);
    if (ahead < 0 || ahead > kLongestTick) break;
    sleep_for(kMillisecond / 2);
  }
  lseek(file.get(), 0, SEEK_DATA);
}

// An open file shows what is written to it later, so each read is checked against the file's state
// when it was opened.
class LocalReader final : public ObjectReader {
 public:
  LocalReader(Descriptor file, const struct stat& opened, std::string key, std::string path,
              ByteCount bytes_read)
      : file_(std::move(file)),
        opened_(opened),
        info_(info_of(std::move(key), opened)),
        path_(std::move(path)),
        bytes_read_(std::move(bytes_read)) {}

  [[nodiscard]] const ObjectInfo& info() const override { return info_; }

  Status read(uint64_t offset, std::span<char> into) override {
    const ssize_t got = file_.read_at(offset, into);
    struct stat now{};
    if (got < 0 || fstat(file_.get(), &now) != 0) return fail(os_error("read", path_));
    *bytes_read_ += got;
    if (static_cast<size_t>(got) == into.size() && !was_written(opened_, now)) return {};
    return fail(file_changed(path_));
  }

 private:
  Descriptor file_;
  struct stat opened_;
  ObjectInfo info_;
  std::string path_;
  ByteCount bytes_read_;
};

// Writes a file that has no name, so that a crash leaves nothing behind. Where the file system
// cannot, and for the moment before a rename, the file has a hidden name beside its final one.
class LocalWriter final : public ObjectWriter {
 public:
  LocalWriter(std::string path, WriteMode mode) : path_(std::move(path)), mode_(mode) {}
  ~LocalWriter() override {
    if (!hidden_.empty()) unlink(hidden_.c_str());
  }

  Status start() {
    const std::string folder = parent_of(path_);
    // A sync waits for all that the disk has been given, which a folder of caches is not worth.
    const bool is_cache = mode_ == WriteMode::Cache;
    TRY(make_folders(is_cache ? parent_of(folder) : folder, Syncing::Now));
    if (is_cache) TRY(make_folders(folder, Syncing::Later));
    if (open_unnamed_in(folder)) return {};
    hidden_ = hidden_name();
    file_ = Descriptor(::open(hidden_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666));
    return file_ ? Status() : fail(os_error("create", path_));
  }

  // Starts the file in another folder of its disk, and leaves its own to be made later.
  Status start_in(const std::string& folder) {
    return open_unnamed_in(folder) ? Status() : start();
  }

  [[nodiscard]] const std::string& path() const { return path_; }

  Status write(std::string_view bytes) override {
    if (!file_.write_all(bytes)) return fail(os_error("write", path_));
    // Writing to the disk starts early, so that finish() has little left to wait for.
    unsynced_ += bytes.size();
    if (mode_ != WriteMode::Cache && unsynced_ >= (size_t{4} << 20)) {
      sync_file_range(file_.get(), 0, 0, SYNC_FILE_RANGE_WRITE);
      unsynced_ = 0;
    }
    return {};
  }

  Status finish() override {
    const bool durable = mode_ != WriteMode::Cache;
    if (durable && fsync(file_.get()) != 0) return fail(os_error("sync", path_));
    TRY(mode_ == WriteMode::Create ? link_as(path_) : replace());
    Status synced = durable ? sync_folder(parent_of(path_)) : Status();
    if (!synced) synced.error().kind = ErrorKind::Unknown;
    return synced;
  }

  Status link_as(const std::string& name) {
    // Before Linux 6.10 only root may name a file by its descriptor, and others go through /proc.
    const char* to = name.c_str();
    if (hidden_.empty() && linkat(file_.get(), "", AT_FDCWD, to, AT_EMPTY_PATH) == 0) return {};
    if (linkat(AT_FDCWD, source().c_str(), AT_FDCWD, to, AT_SYMLINK_FOLLOW) == 0) return {};
    const int number = errno;
    Error error = os_error("create", path_, number);
    if (number == EEXIST) error.kind = ErrorKind::Conflict;
    return fail(std::move(error));
  }

 private:
  bool open_unnamed_in(const std::string& folder) {
    static const bool kCanNameOpenFiles = access("/proc/self/fd", X_OK) == 0;
    file_ = Descriptor(::open(folder.c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666));
    return file_ && kCanNameOpenFiles;
  }

  [[nodiscard]] std::string hidden_name() const {
    return fmt::format("{}/.varve-{}.tmp", parent_of(path_), random_uuid());
  }

  [[nodiscard]] std::string source() const {
    return hidden_.empty() ? fmt::format("/proc/self/fd/{}", file_.get()) : hidden_;
  }

  Status replace() {
    if (hidden_.empty()) {
      std::string name = hidden_name();
      TRY(link_as(name));
      hidden_ = std::move(name);
    }
    // ext4 flushes a file that is renamed over another, which a cache has no use for.
    if (mode_ == WriteMode::Cache) unlink(path_.c_str());
    if (rename(hidden_.c_str(), path_.c_str()) != 0) return fail(os_error("replace", path_));
    hidden_.clear();
    return {};
  }

  std::string path_;
  WriteMode mode_;
  std::string hidden_;
  size_t unsynced_ = 0;
  Descriptor file_;
};

class LocalStore final : public ObjectStore {
 public:
  explicit LocalStore(std::string root) : root_(std::move(root)) {}

  [[nodiscard]] std::string url(std::string_view key) const override {
    return key.empty() ? root_ : fmt::format("{}/{}", root_, key);
  }

  Result<std::vector<ObjectInfo>> list(std::string_view folder, std::string_view after) override {
    return list_tree(root_, folder, after);
  }

  Result<std::unique_ptr<ObjectReader>> open(std::string_view key) override {
    const std::string path = url(key);
    Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    struct stat status{};
    if (!file || fstat(file.get(), &status) != 0) return fail(os_error("open", path));
    if (!S_ISREG(status.st_mode)) return fail(os_error("open", path, EISDIR));
    wait_for_writers(file, status);
    return std::make_unique<LocalReader>(std::move(file), status, std::string(key), path,
                                         bytes_read_);
  }

  Result<std::unique_ptr<ObjectWriter>> write(std::string_view key, WriteMode mode) override {
    auto writer = std::make_unique<LocalWriter>(url(key), mode);
    TRY(writer->start());
    return writer;
  }

  Status remove(std::string_view key) override {
    const std::string path = url(key);
    if (unlink(path.c_str()) != 0 && errno != ENOENT) return fail(os_error("remove", path));
    return {};
  }

  // A removal that was never synced can be undone by a power cut.
  Status purge(std::string_view folder) override {
    const Descriptor top(::open(url(folder).c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!top && errno == ENOENT) return {};
    return top && syncfs(top.get()) == 0 ? Status() : fail(os_error("sync", url(folder)));
  }

  Status forget_folder(std::string_view folder) override {
    std::error_code problem;
    std::filesystem::remove_all(url(folder), problem);
    const bool is_gone = !problem || problem == std::errc::no_such_file_or_directory;
    return is_gone ? Status() : fail(os_error("remove", url(folder), problem.value()));
  }

  [[nodiscard]] uint64_t bytes_read() const override { return *bytes_read_; }

 private:
  std::string root_;
  ByteCount bytes_read_ = std::make_shared<std::atomic<uint64_t>>();
};

// Syncs each disk twice in all: once before any file has its name, and once after.
class LocalGroup final : public WriteGroup {
 public:
  explicit LocalGroup(const ObjectStore& store) : store_(store) {}

  [[nodiscard]] size_t capacity() const override {
    constexpr rlim_t kMost = 4096;
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    return std::clamp<rlim_t>(limit.rlim_cur / 3, 1, kMost);
  }

  Result<std::unique_ptr<ObjectWriter>> write(std::string_view key) override {
    auto writer = std::make_unique<LocalWriter>(store_.url(key), WriteMode::Create);
    TRY(writer->start_in(TRY(nearest_folder(parent_of(writer->path())))));
    return writer;
  }

  std::vector<Status> reveal(std::span<ObjectWriter* const> writers) override {
    std::vector<Status> outcomes(writers.size());
    // Threads that worked on the days of one month would wait for each other's hold on its folder.
    const auto in_runs = [&](const auto& step) {
      constexpr size_t kRun = 64;
      return parallel_for((writers.size() + kRun - 1) / kRun, [&](size_t run) {
        for (size_t i = run * kRun; i < std::min(writers.size(), (run + 1) * kRun); ++i)
          if (outcomes[i]) outcomes[i] = step(static_cast<LocalWriter&>(*writers[i]));
        return Status();
      });
    };
    const auto make_folder = [](LocalWriter& file) {
      return make_folders(parent_of(file.path()), Syncing::Later);
    };
    Status all =
        parallel_io(2, [&](size_t i) { return i == 0 ? sync() : in_runs(make_folder); }, 2);
    if (all) all = in_runs([](LocalWriter& file) { return file.link_as(file.path()); });
    return all ? outcomes : std::vector(writers.size(), all);
  }

  Status sync() override {
    for (const auto& [device, folder] : disks_)
      if (syncfs(folder.get()) != 0) return fail(os_error("sync", store_.url("")));
    return {};
  }

 private:
  // Returns the folder or the nearest one above it that exists, and notes its disk.
  Result<std::string> nearest_folder(std::string path) {
    const std::scoped_lock lock(mutex_);
    if (!missing_.empty() && (path + '/').starts_with(missing_ + '/')) return parent_of(missing_);
    struct stat status{};
    std::string missing;
    for (; stat(path.c_str(), &status) != 0 && path.size() > 1; path = parent_of(path))
      missing = path;
    if (!disks_.contains(status.st_dev)) {
      Descriptor folder(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
      if (!folder) return fail(os_error("open", path));
      disks_.emplace(status.st_dev, std::move(folder));
    }
    missing_ = std::move(missing);
    return path;
  }

  const ObjectStore& store_;
  std::mutex mutex_;
  // Each is opened before anything is written, so that its sync tells of every failed write.
  std::map<dev_t, Descriptor> disks_;
  // This is the highest folder that the last file lacked. The next file is likely to lack it too.
  std::string missing_;
};

}  // namespace

std::shared_ptr<ObjectStore> open_local_store(std::string root) {
  return std::make_shared<LocalStore>(std::move(root));
}

std::unique_ptr<WriteGroup> start_local_group(const ObjectStore& store) {
  if (dynamic_cast<const LocalStore*>(&store) == nullptr) return nullptr;
  const Descriptor root(::open(store.url("").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  return root && is_on_own_disk(root.get()) ? std::make_unique<LocalGroup>(store) : nullptr;
}

}  // namespace varve::store
