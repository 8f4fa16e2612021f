#include "replica/arrival.h"

#include <fmt/format.h>

#include "base/hash.h"
#include "base/json.h"
#include "base/parallel.h"
#include "table/raw_files.h"

namespace varve::replica {
namespace {

using store::ObjectStore;

constexpr std::string_view kList = "arrival.json";
constexpr Duration kAbandonedAfter = kDay;

struct Arrival {
  std::vector<std::string> files;
  std::vector<tasks::LedgerCopy> ledgers;
};

std::string waiting_key(std::string_view folder, size_t file) {
  return fmt::format("{}{}.jsonl", folder, file);
}

Status copy_as(ObjectStore& from, const std::string& key, ObjectStore& to,
               const std::string& new_key) {
  TRY(table::copy_object(from, to, key, store::WriteMode::Replace, new_key));
  return {};
}

Arrival parse_arrival(const Json& json) {
  Arrival arrival{json.at("files")};
  for (const Json& ledger : json.at("ledgers"))
    arrival.ledgers.push_back({ledger.at("dataset"), ledger.at("position"), ledger.at("text")});
  return arrival;
}

Status finish(ObjectStore& lake, ObjectStore& history, const std::string& list) {
  const std::string folder = list.substr(0, list.size() - kList.size());
  const Arrival arrival =
      TRY(read_json(TRY(history.get(list)), parse_arrival).transform_error([&](Error error) {
        return std::move(error).at(history.url(list));
      }));
  const auto deliver = [&](size_t i) {
    return copy_as(history, waiting_key(folder, i), lake, arrival.files[i]);
  };
  TRY(parallel_io(arrival.files.size(), deliver, table::copies_at_once(history, lake)));
  for (const tasks::LedgerCopy& ledger : arrival.ledgers) TRY(ledger.put_in(history));
  TRY(history.remove(list));
  for (size_t i = 0; i < arrival.files.size(); ++i) TRY(history.remove(waiting_key(folder, i)));
  return history.forget_folder(folder);
}

}  // namespace

Status send_arrival(ObjectStore& lake, std::span<const std::string> files,
                    std::span<const tasks::LedgerCopy> ledgers, const table::Replica& replica) {
  const std::string folder = fmt::format("{}{}/", kArrivalsFolder, random_uuid());
  const auto send = [&](size_t i) {
    return copy_as(lake, files[i], *replica.history, waiting_key(folder, i));
  };
  TRY(parallel_io(files.size(), send, table::copies_at_once(lake, *replica.history)));
  Json list = {{"files", std::vector(std::from_range, files)}, {"ledgers", Json::array()}};
  for (const auto& [dataset, position, text] : ledgers)
    list["ledgers"].push_back({{"dataset", dataset}, {"position", position}, {"text", text}});
  return replica.history->put(folder + std::string(kList), json_text(list),
                              store::WriteMode::Replace);
}

Status finish_arrivals(ObjectStore& lake, ObjectStore& history) {
  const std::vector<store::ObjectInfo> objects = TRY(history.list(kArrivalsFolder, ""));
  for (const store::ObjectInfo& object : objects) {
    if (!object.key.ends_with(kList)) continue;
    const Status finished = finish(lake, history, object.key);
    // Another process may have finished it meanwhile.
    if (!finished && TRY(history.get_if_present(object.key))) return finished;
  }
  for (const store::ObjectInfo& object : objects) {
    if (system_now() - object.modified > kAbandonedAfter) TRY(history.remove(object.key));
  }
  return {};
}

}  // namespace varve::replica
