#include "pull/memory.h"

#include "base/hash.h"
#include "base/json.h"
#include "config/pull.h"

namespace varve::pull {
namespace {

std::string key_of(const std::string& table) {
  return std::string(config::kPullsFolder) + table + "/files.json";
}

}  // namespace

std::string part_of(const lake::FileName& name) {
  return name.time ? lake::format_time_specifier(*name.time) : format_day(name.day);
}

Result<Memory> Memory::read(const table::Workspace& workspace, const config::Table& table) {
  Memory memory;
  memory.key_ = key_of(table.name.text());
  memory.source_ = hash128(table.pull->url).hex();
  const auto fill = [&](const Json& json) {
    Memory filled = memory;
    for (const Json& file : json.at("files")) {
      // Another source's stamps say nothing of this one's files.
      const std::string stamp = json.at("source") == memory.source_ ? file.at(1) : "";
      filled.remember(file.at(0), {stamp, file.at(2), file.at(3), file.at(4)});
    }
    return filled;
  };
  for (const std::string& name : table.lake_names()) {
    const auto text = TRY(workspace.history->get_if_present(key_of(name)));
    if (!text) continue;
    memory = read_json(*text, fill).value_or(memory);
    memory.has_changed_ = name != table.name.text();
    break;
  }
  return memory;
}

Result<std::optional<Instant>> Memory::last_news(const table::Workspace& workspace,
                                                 const config::Table& table) {
  for (const std::string& name : table.lake_names()) {
    const auto file = workspace.history->open(key_of(name));
    if (file) return (*file)->info().modified;
    if (file.error().kind != ErrorKind::NotFound) return fail(file.error());
  }
  return std::nullopt;
}

std::string Memory::id_of(std::string_view path, std::string_view part) {
  return hash128(path, hash64(part)).hex();
}

Memory::Entry Memory::find(const std::string& id) const {
  const auto found = entries_.find(id);
  return found == entries_.end() ? Entry() : found->second;
}

std::optional<uint64_t> Memory::last_version(const std::string& part) const {
  const auto found = last_versions_.find(part);
  return found == last_versions_.end() ? std::nullopt : std::optional(found->second);
}

void Memory::remember(const std::string& id, Entry entry) {
  uint64_t& last = last_versions_[entry.part];
  last = std::max(last, entry.version);
  entries_[id] = std::move(entry);
  has_changed_ = true;
}

Status Memory::save(store::ObjectStore& history) const {
  if (!has_changed_) return {};
  Json files = Json::array();
  for (const auto& [id, entry] : entries_)
    files.push_back({id, entry.stamp, entry.checksum, entry.part, entry.version});
  return history.put(key_, json_text({{"source", source_}, {"files", std::move(files)}}),
                     store::WriteMode::Replace);
}

}  // namespace varve::pull
