#include "store/local_files.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/compile.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include <algorithm>
#include <iterator>
#include <system_error>

#include "base/descriptor.h"
#include "base/parallel.h"

namespace varve::store {
namespace {

struct Folder {
  std::string key;
  // These are the folders above, kept to notice a link that leads back up.
  std::vector<std::pair<dev_t, ino_t>> above;
};

struct Entries {
  std::vector<ObjectInfo> files;  // They are in order of key.
  std::vector<Folder> folders;
};

// Calls `visit` with each entry. A lake has a folder for every day, and opendir() would add a
// large allocation and a call to the system for each.
Status for_each_entry(const Descriptor& folder, const std::string& path, const auto& visit) {
  alignas(dirent64) char buffer[32 << 10];
  while (const ssize_t size = getdents64(folder.get(), buffer, sizeof buffer)) {
    if (size < 0) return errno == ENOENT ? Status() : fail(os_error("list", path));
    for (const char* at = buffer; at < buffer + size;) {
      const auto& entry = *reinterpret_cast<const dirent64*>(at);
      TRY(visit(entry));
      at += entry.d_reclen;
    }
  }
  return {};
}

Result<Entries> read_folder(const std::string& root, Folder folder, std::string_view after) {
  Entries found;
  const std::string path = root + '/' + folder.key;
  const Descriptor opened(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!opened && errno == ENOENT) return found;
  if (!opened) return fail(os_error("list", path));

  struct stat status{};
  TRY(for_each_entry(opened, path, [&](const dirent64& entry) -> Status {
    const std::string_view name = entry.d_name;
    if (name == "." || name == "..") return {};
    std::string key = folder.key + entry.d_name;
    if (entry.d_type == DT_REG && key <= after) return {};
    if (entry.d_type != DT_DIR && fstatat(opened.get(), entry.d_name, &status, 0) != 0) {
      // The file was just removed, or is a broken link.
      const bool is_gone = errno == ENOENT || errno == ELOOP;
      return is_gone ? Status() : fail(os_error("look at", path + entry.d_name));
    }
    if (entry.d_type == DT_DIR || S_ISDIR(status.st_mode)) {
      found.folders.push_back({key + '/'});
    } else if (S_ISREG(status.st_mode) && key > after) {
      found.files.push_back(info_of(std::move(key), status));
    }
    return {};
  }));
  std::ranges::sort(found.files, {}, &ObjectInfo::key);
  if (found.folders.empty()) return found;

  if (fstat(opened.get(), &status) != 0) return fail(os_error("list", path));
  if (std::ranges::contains(folder.above, std::pair(status.st_dev, status.st_ino)))
    return Entries();
  folder.above.emplace_back(status.st_dev, status.st_ino);
  for (Folder& below : found.folders) below.above = folder.above;
  return found;
}

// Where only the deepest folders have files, as in a lake, their lists need only be lined up.
std::vector<ObjectInfo> in_order(std::vector<std::vector<ObjectInfo>> lists) {
  std::ranges::sort(lists, {}, [](const auto& list) { return std::string_view(list.front().key); });
  size_t count = 0;
  for (const auto& list : lists) count += list.size();
  std::vector<ObjectInfo> all;
  all.reserve(count);
  for (auto& list : lists) std::ranges::move(list, std::back_inserter(all));
  if (!std::ranges::is_sorted(all, {}, &ObjectInfo::key)) {
    std::ranges::stable_sort(all, {}, &ObjectInfo::key);
  }
  return all;
}

}  // namespace

Error os_error(std::string_view action, const std::string& path, int number) {
  const std::string cause = std::generic_category().message(number);
  Error error = storage_error("storage", fmt::format("cannot {}: {}", action, cause),
                              "check the path and its permissions, then run again");
  if (number == ENOENT) error.kind = ErrorKind::NotFound;
  if (number == ENOSPC || number == EDQUOT) error.hint = "free some space, then run again";
  return std::move(error).at(path);
}

bool is_on_own_disk(int descriptor) {
  constexpr uint32_t kXfs = 0x58465342, kZfs = 0x2fc12fc1;
  constexpr uint32_t kOwn[] = {
      EXT4_SUPER_MAGIC, BTRFS_SUPER_MAGIC, TMPFS_MAGIC, OVERLAYFS_SUPER_MAGIC, kXfs, kZfs};
  struct statfs system{};
  return fstatfs(descriptor, &system) == 0 &&
         std::ranges::contains(kOwn, static_cast<uint32_t>(system.f_type));
}

// The change time is in the stamp because a copy can keep a file's size and modification time.
ObjectInfo info_of(std::string key, const struct stat& file) {
  return {std::move(key), static_cast<uint64_t>(file.st_size),
          fmt::format(FMT_COMPILE("{}.{:09}-{}.{:09}"), file.st_mtim.tv_sec, file.st_mtim.tv_nsec,
                      file.st_ctim.tv_sec, file.st_ctim.tv_nsec),
          file.st_mtim.tv_sec * kSecond + file.st_mtim.tv_nsec / 1000};
}

Result<std::vector<ObjectInfo>> list_tree(const std::string& root, std::string_view folder,
                                          std::string_view after) {
  constexpr size_t kFoldersForAThread = 16;
  std::vector<std::vector<ObjectInfo>> lists;
  for (std::vector<Folder> level = {{std::string(folder)}}; !level.empty();) {
    std::vector<Entries> found(level.size());
    const auto read = [&](size_t i) -> Status {
      found[i] = TRY(read_folder(root, std::move(level[i]), after));
      return {};
    };
    TRY(parallel_for(level.size(), read,
                     std::min(core_count(), 1 + level.size() / kFoldersForAThread)));
    level.clear();
    for (Entries& entries : found) {
      if (!entries.files.empty()) lists.push_back(std::move(entries.files));
      std::ranges::move(entries.folders, std::back_inserter(level));
    }
  }
  return in_order(std::move(lists));
}

}  // namespace varve::store
