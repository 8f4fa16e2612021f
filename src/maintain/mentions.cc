#include "maintain/mentions.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/json.h"
#include "base/parallel.h"
#include "base/text.h"
#include "replica/arrival.h"
#include "replica/ingested.h"
#include "tasks/entry.h"

namespace varve::maintain {
namespace {

using Texts = std::vector<std::string>;

// Each of these gives the texts of one line that can quote a record. The other members are counts
// and times, which a short key would match by chance.
Texts in_record(std::string_view line) { return {std::string(line)}; }

Texts in_query(std::string_view line) {
  const auto quoted = [](const Json& entry) {
    return Texts{entry.value("query", "") + '\n' + json_text(entry.value("parameters", Json())),
                 entry.value("message", "")};
  };
  return read_json(line, quoted).value_or(in_record(line));
}

// Of the checkpoints, only that of a DynamoDB scan has a record's key.
Texts in_ledger(std::string_view line) {
  const Result<tasks::Entry> entry = tasks::decode_entry(line);
  if (!entry) return in_record(line);
  Texts texts;
  const auto add = [&](const tasks::Progress& task) {
    const auto key = [](const Json& checkpoint) { return json_text(checkpoint.at("after")); };
    texts.push_back(task.error);
    if (task.checkpoint.contains("after"))
      texts.push_back(read_json(task.checkpoint, key).value_or(""));
  };
  std::ranges::for_each(entry->change.added, add);
  for (const auto& [number, task] : entry->change.updated) add(task);
  return texts;
}

Status search(store::ObjectStore& history, const std::string& folder,
              Texts (*texts_in)(std::string_view), const table::Entity& entity, Holders& holders) {
  const std::vector<store::ObjectInfo> files = TRY(history.list(folder, ""));
  const auto mentions = [&](std::string_view line) {
    return std::ranges::any_of(texts_in(line), [&](const std::string& text) {
      return !text.empty() && entity.is_mentioned_in(text);
    });
  };
  std::vector<std::string> found(files.size());
  TRY(parallel_for(files.size(), [&](size_t i) -> Status {
    const auto text = history.get_if_present(files[i].key);
    // A file that is being replaced cannot be shown to be clear.
    if (!text && text.error().kind != ErrorKind::Conflict) return fail(text.error());
    if (!text || (*text && std::ranges::any_of(split(**text, '\n'), mentions)))
      found[i] = history.url(files[i].key);
    return {};
  }));
  std::erase(found, "");
  holders.working.append_range(found);
  return {};
}

}  // namespace

Status find_mentions(store::ObjectStore& history, const config::Table& settings,
                     const table::Entity& entity, Holders& holders) {
  for (const std::string& name : settings.lake_names()) {
    TRY(search(history, fmt::format("{}{}/", tasks::kStagedFolder, name), in_record, entity,
               holders));
  }
  TRY(search(history, std::string(replica::kArrivalsFolder), in_record, entity, holders));
  replica::Ledgers ledgers(history);
  for (const auto& [dataset, ledger] : TRY(ledgers.feeding(settings))) {
    TRY(search(history, fmt::format("{}{}/", tasks::kLedgersFolder, dataset), in_ledger, entity,
               holders));
  }
  return search(history, std::string(kQueryLogFolder), in_query, entity, holders);
}

}  // namespace varve::maintain
