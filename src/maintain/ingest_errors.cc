#include "maintain/ingest_errors.h"

#include "base/base64.h"
#include "base/json.h"
#include "base/text.h"
#include "table/place.h"
#include "tasks/ledger.h"

namespace varve::maintain {
namespace {

constexpr std::string_view kFolderNote = "errors_in/";

// Looks only at the record and the message. The other members, such as offsets, hold numbers that
// are no one's key.
bool is_about(const table::Entity& entity, std::string_view line) {
  const auto quoted = [](const Json& json) {
    return json.value("record", "") + from_base64(json.value("record_base64", "")).value_or("") +
           '\n' + json.value("message", "");
  };
  return entity.is_mentioned_in(read_json(line, quoted).value_or(std::string(line)));
}

}  // namespace

std::string error_folder_note(const config::Config& config, store::Location folder) {
  // What lies beside varve.toml moves with it.
  if (folder.url.starts_with(config.folder + '/')) folder.url.erase(0, config.folder.size() + 1);
  return std::string(kFolderNote) + table::place_to_json(folder);
}

std::vector<Error> for_each_error_folder(
    const table::Workspace& workspace, std::string_view table,
    const std::function<Status(store::ObjectStore&, const std::string& folder)>& visit) {
  store::ObjectStore& history = *workspace.history;
  std::vector<Error> failures;
  const auto keep = [&](const auto& result) {
    if (!result) failures.push_back(result.error());
    return result.has_value();
  };
  const auto visit_noted = [&](std::string_view json) -> Status {
    store::Location folder = TRY(table::place_from_json(json));
    folder.url = TRY(store::locate(folder.url, workspace.config.folder)).url;
    return visit(*TRY(store::open_store(folder)), "");
  };

  keep(visit(history,
             std::string(tasks::kErrorsFolder).append(table).append(table.empty() ? "" : "/")));
  const auto datasets = tasks::Ledger::datasets(history);
  if (!keep(datasets)) return failures;
  for (const std::string& dataset : *datasets) {
    const auto ledger = tasks::Ledger::open(history, dataset);
    if (!keep(ledger) || (!table.empty() && ledger->note(tasks::kTableNote) != table)) continue;
    for (const auto& [name, value] : ledger->notes()) {
      if (name.starts_with(kFolderNote)) keep(visit_noted(name.substr(kFolderNote.size())));
    }
  }
  return failures;
}

Result<uint64_t> erase_error_records(store::ObjectStore& store, const std::string& folder,
                                     const table::Entity& entity, bool plan) {
  uint64_t count = 0;
  const std::vector<store::ObjectInfo> files = TRY(store.list(folder, ""));
  for (const store::ObjectInfo& file : files) {
    const uint64_t before = count;
    const std::string text = TRY(store.get(file.key));
    std::string kept;
    for (const std::string_view line : split(text, '\n')) {
      if (is_about(entity, line)) {
        ++count;
      } else if (!line.empty()) {
        kept.append(line).push_back('\n');
      }
    }
    if (count > before && !plan) TRY(store.put(file.key, kept, store::WriteMode::Replace));
  }
  if (!files.empty() && !plan) TRY(store.purge(folder));
  return count;
}

}  // namespace varve::maintain
