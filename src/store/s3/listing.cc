#include "store/s3/listing.h"

#include <algorithm>
#include <iterator>

#include "base/parallel.h"

namespace varve::store::s3 {
namespace {

void append(Page from, Page& to) {
  std::ranges::move(from.objects, std::back_inserter(to.objects));
  std::ranges::move(from.folders, std::back_inserter(to.folders));
}

Result<Page> list_folder(Bucket& bucket, const std::string& folder, const std::string& after,
                         bool one_level) {
  PageQuery query{.prefix = folder, .one_level = one_level};
  Page all;
  if (after.starts_with(folder)) {
    // S3 leaves out a folder whose name sorts before `after`, even if later keys are in it.
    query.after = one_level ? after.substr(0, after.find('/', folder.size())) : after;
  } else if (after > folder) {
    return all;
  }
  do {
    Page page = TRY(bucket.list(query));
    query.token = page.next;
    append(std::move(page), all);
  } while (!query.token.empty());
  std::erase_if(all.objects, [&](const ObjectInfo& object) { return object.key <= after; });
  return all;
}

}  // namespace

Result<std::vector<ObjectInfo>> list_all(Bucket& bucket, const std::string& prefix,
                                         std::string after) {
  constexpr int kMostLevels = 3;  // These are a lake's sources, years and months.
  Page all = TRY(bucket.list({.prefix = prefix, .after = after}));
  if (all.next.empty()) return std::move(all.objects);
  if (!all.objects.empty()) after = all.objects.back().key;

  // Pages come one after another, so go down until there are enough folders to list side by side.
  all.folders = {prefix};
  for (int level = 0; !all.folders.empty(); ++level) {
    const std::vector<std::string> folders = std::exchange(all.folders, {});
    const bool one_level = level < kMostLevels && folders.size() < kConcurrency;
    std::vector<Page> pages(folders.size());
    const auto list_one = [&](size_t i) -> Status {
      pages[i] = TRY(list_folder(bucket, folders[i], after, one_level));
      return {};
    };
    TRY(parallel_io(folders.size(), list_one, kConcurrency));
    for (Page& page : pages) append(std::move(page), all);
  }
  std::ranges::sort(all.objects, {}, &ObjectInfo::key);
  return std::move(all.objects);
}

}  // namespace varve::store::s3
