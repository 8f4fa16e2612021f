#include "duck/spill_folder.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>

#include "base/hash.h"

namespace varve::duck {
namespace {

namespace fs = std::filesystem;

Descriptor open_folder(const fs::path& path) {
  return Descriptor(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

bool is_private(const Descriptor& folder) {
  struct stat status{};
  return fstat(folder.get(), &status) == 0 && status.st_uid == geteuid() &&
         (status.st_mode & (S_IRWXG | S_IRWXO)) == 0;
}

void remove_abandoned(const fs::path& parent) {
  std::error_code failure, ignored;
  for (fs::directory_iterator at(parent, failure), end; !failure && at != end; at.increment(failure)) {
    if (flock(open_folder(at->path()).get(), LOCK_EX | LOCK_NB) == 0) fs::remove_all(at->path(), ignored);
  }
}

}  // namespace

// A folder is locked for as long as it is in use. The lock on the parent covers the moment before.
SpillFolder::SpillFolder() {
  std::error_code ignored;
  const fs::path own = fs::temp_directory_path(ignored) / fmt::format("varve-{}", geteuid());
  mkdir(own.c_str(), S_IRWXU);
  const Descriptor parent = open_folder(own);
  if (!is_private(parent)) return;
  if (flock(parent.get(), LOCK_EX) == 0) remove_abandoned(own);
  const fs::path path = own / random_uuid();
  if (mkdir(path.c_str(), S_IRWXU) != 0) return;
  path_ = path;
  lock_ = open_folder(path);
  flock(lock_.get(), LOCK_EX);
  // A child that is yet to start its program would otherwise keep the lock.
  flock(parent.get(), LOCK_UN);
}

SpillFolder::~SpillFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace varve::duck
