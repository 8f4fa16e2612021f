#include "onboard/exports.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "formats/format.h"

namespace varve::onboard {
namespace {

// Pads each number, so that "v9" sorts before "v10", and both after a name that has no such tail.
std::string sort_key(const lake::File& file) {
  constexpr size_t kWidth = 20;
  std::string_view name = file.object.key;
  name.remove_suffix(std::min(name.size(), formats::suffix_of(name).size() + 1));
  std::string key;
  while (!name.empty()) {
    const size_t digits = std::ranges::find_if_not(name, is_digit) - name.begin();
    if (digits > 0) key.append(kWidth - std::min(digits, kWidth), '0');
    key += name.substr(0, std::max<size_t>(digits, 1));
    name.remove_prefix(std::max<size_t>(digits, 1));
  }
  return key;
}

// Files that were copied in together have times in no useful order, so their names decide.
void sort_as_made(std::vector<lake::File>& files) {
  const auto modified = [](const lake::File& file) { return file.object.modified; };
  std::ranges::stable_sort(files, {}, sort_key);
  const auto [first, last] = std::ranges::minmax(files | std::views::transform(modified));
  if (last - first >= kMinute) std::ranges::stable_sort(files, {}, modified);
}

}  // namespace

Result<std::vector<store::ObjectInfo>> list_exports(store::ObjectStore& folder,
                                                    const config::Config& project) {
  std::vector<std::string> own = {project.lake.url + "/", project.history.url + "/"};
  for (const store::Location& replica : project.replicas) own.push_back(replica.url + "/");
  for (const config::SettingsFile& file : project.files)
    own.push_back(project.folder + "/" + file.name);
  std::vector<store::ObjectInfo> files = TRY(folder.list("", ""));
  std::erase_if(files, [&](const store::ObjectInfo& file) {
    const std::string url = folder.url(file.key);
    return file.key.starts_with('.') || file.key.contains("/.") || file.key.ends_with('/') ||
           std::ranges::any_of(own, [&](const std::string& one) { return url.starts_with(one); });
  });
  return files;
}

bool has_temporary_name(std::string_view path) {
  constexpr std::string_view kEnds[] = {".tmp", ".part", ".partial", ".filepart", ".crdownload"};
  const std::string name = ascii_lower(path.substr(path.rfind('/') + 1));
  return name.starts_with("~$") ||
         std::ranges::any_of(kEnds, [&](std::string_view end) { return name.ends_with(end); });
}

lake::File name_export(store::ObjectInfo file, const config::NamedTime& time,
                       const config::TableName& table, Day today) {
  lake::FileName name{.source = table.source,
                      .day = time.day.value_or(today),
                      .table = table.table,
                      .suffix = formats::suffix_of(file.key)};
  if (name.suffix.empty()) name.suffix = "dat";
  if (time.part) name.time = start_of(name.day) + *time.part;
  return {std::move(file), std::move(name)};
}

std::vector<std::vector<lake::File>> by_part(std::vector<lake::File> exports) {
  std::map<std::pair<Day, std::optional<Instant>>, std::vector<lake::File>> parts;
  for (lake::File& file : exports) {
    const std::pair part(file.name.day, file.name.time);
    parts[part].push_back(std::move(file));
  }
  std::vector<std::vector<lake::File>> sorted;
  for (auto& [part, files] : parts) {
    if (files.size() > 1) sort_as_made(files);
    sorted.push_back(std::move(files));
  }
  return sorted;
}

}  // namespace varve::onboard
