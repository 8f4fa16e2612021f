#include "duck/spill_folder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <set>

#include "base/hash.h"
#include "base/text.h"

namespace varve::duck {
namespace {

namespace fs = std::filesystem;

bool is_private(const Descriptor& folder) {
  struct stat status{};
  return fstat(folder.get(), &status) == 0 && status.st_uid == geteuid() &&
         (status.st_mode & (S_IRWXG | S_IRWXO)) == 0;
}

// A folder's name is a number. While it is in use, that byte of its parent is locked.
struct flock lock_on(int64_t number, int16_t type) {
  return {.l_type = type, .l_whence = SEEK_SET, .l_start = number, .l_len = 1};
}

void remove_abandoned(const fs::path& parent, const Descriptor& opened) {
  std::error_code failure, ignored;
  for (fs::directory_iterator at(parent, failure), end; !failure && at != end;
       at.increment(failure)) {
    struct flock lock =
        lock_on(parse_integer(at->path().filename().string()).value_or(-1), F_WRLCK);
    if (fcntl(opened.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type == F_UNLCK)
      fs::remove_all(at->path(), ignored);
  }
}

// The program ends by quick_exit(), with its databases still open.
class InUse {
 public:
  static InUse& get() {
    static InUse* const kOnly = [] {
      std::at_quick_exit([] { get().remove_all(); });
      return new InUse;
    }();
    return *kOnly;
  }

  void add(const std::string& path) {
    const std::scoped_lock lock(mutex_);
    paths_.insert(path);
  }

  void remove(const std::string& path) {
    std::error_code ignored;
    fs::remove_all(path, ignored);
    const std::scoped_lock lock(mutex_);
    paths_.erase(path);
  }

 private:
  void remove_all() {
    const std::scoped_lock lock(mutex_);
    std::error_code ignored;
    for (const std::string& path : paths_) fs::remove_all(path, ignored);
  }

  std::mutex mutex_;
  std::set<std::string> paths_;
};

}  // namespace

SpillFolder::SpillFolder() {
  std::error_code failure;
  const fs::path own = fs::temp_directory_path(failure) / fmt::format("varve-{}", geteuid());
  if (failure) return;
  mkdir(own.c_str(), S_IRWXU);
  lock_ = Descriptor(open(own.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (!is_private(lock_)) return;
  remove_abandoned(own, lock_);
  const auto number = static_cast<int64_t>(hash64(random_uuid()) >> 2);
  struct flock lock = lock_on(number, F_RDLCK);
  fcntl(lock_.get(), F_OFD_SETLK, &lock);
  path_ = own / fmt::to_string(number);
  InUse::get().add(path_);
}

SpillFolder::~SpillFolder() { InUse::get().remove(path_); }

}  // namespace varve::duck
