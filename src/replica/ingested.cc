#include "replica/ingested.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/parallel.h"
#include "base/text.h"
#include "table/raw_files.h"
#include "tasks/posts.h"

namespace varve::replica {
namespace {

using store::ObjectStore;
using Objects = std::vector<store::ObjectInfo>;

constexpr int kMostAttempts = 20;

std::string name_of(const store::ObjectInfo& object) {
  return object.key.substr(object.key.rfind('/') + 1);
}

Error moved_on(const ObjectStore& history) {
  return {ErrorKind::Conflict, "commit-conflict", "an ingest moved on while its ledger was copied",
          "run again", history.url(tasks::kLedgersFolder)};
}

// Lists one of the folders of `ingest`, under each name that the table has had.
Result<Objects> list_own(ObjectStore& history, std::string_view folder,
                         const config::Table& table) {
  Objects objects;
  for (const std::string& name : table.lake_names())
    objects.append_range(TRY(history.list(fmt::format("{}{}/", folder, name), "")));
  std::ranges::sort(objects, {}, &store::ObjectInfo::key);
  return objects;
}

// An erasure makes a file of error records shorter, and nothing else changes one.
Status copy_missing(ObjectStore& from, Objects wanted, ObjectStore& to, const Objects& held) {
  std::erase_if(wanted, [&](const store::ObjectInfo& object) {
    const auto copy = std::ranges::lower_bound(held, object.key, {}, &store::ObjectInfo::key);
    return copy != held.end() && copy->key == object.key && copy->size <= object.size;
  });
  const auto copy = [&](size_t i) -> Status {
    TRY(table::copy_object(from, to, wanted[i].key, store::WriteMode::Replace));
    return {};
  };
  return parallel_io(wanted.size(), copy, table::copies_at_once(from, to));
}

class Reading {
 public:
  Reading(const config::Table& table, ObjectStore& history, ObjectStore& target)
      : table_(table), history_(history), target_(target) {}

  Result<Ingested> run(ObjectStore& lake, Ledgers& ledgers) && {
    for (const auto& [dataset, ledger] : TRY(ledgers.feeding(table_))) {
      read_.ledgers.push_back({dataset, ledger->position(), ledger->text()});
      counted_.merge(tasks::recent_files(*ledger));
      staged_.merge(tasks::staged_files(*ledger));
    }
    if (read_.ledgers.empty()) return Ingested();
    TRY(copy_staged());
    read_.raw = TRY(table::list_raw_files(table_, lake));
    for (const auto& [dataset, ledger] : TRY(ledgers.feeding(table_))) {
      if (!tasks::remembers_all_since(*ledger, position_of(dataset)))
        return fail(moved_on(history_));
      const std::set<std::string> recent = tasks::recent_files(*ledger);
      std::erase_if(read_.raw, [&](const lake::File& file) {
        return recent.contains(file.object.key) && !counted_.contains(file.object.key);
      });
    }
    TRY(copy_errors());
    return std::move(read_);
  }

 private:
  [[nodiscard]] uint64_t position_of(std::string_view dataset) const {
    const auto found = std::ranges::find(read_.ledgers, dataset, &tasks::LedgerCopy::dataset);
    return found == read_.ledgers.end() ? 0 : found->position;
  }

  Status copy_staged() {
    const Objects held = TRY(list_own(target_, tasks::kStagedFolder, table_));
    for (const store::ObjectInfo& object : held) {
      if (!staged_.contains(name_of(object))) read_.obsolete.push_back(object.key);
    }
    if (staged_.empty()) return {};
    Objects files = TRY(list_own(history_, tasks::kStagedFolder, table_));
    std::erase_if(files, [&](const auto& object) { return !staged_.contains(name_of(object)); });
    if (files.size() < staged_.size()) return fail(moved_on(history_));
    return copy_missing(history_, std::move(files), target_, held);
  }

  // A file of them is <dataset>/<number of the entry that posted it>-<name>.
  Status copy_errors() {
    Objects files = TRY(list_own(history_, tasks::kErrorsFolder, table_));
    std::erase_if(files, [&](const store::ObjectInfo& object) {
      const auto parts = split(object.key, '/');
      return std::cmp_greater(parse_integer(split(parts.back(), '-')[0]).value_or(0),
                              position_of(parts[parts.size() - 2]));
    });
    if (files.empty()) return {};
    return copy_missing(history_, std::move(files), target_,
                        TRY(list_own(target_, tasks::kErrorsFolder, table_)));
  }

  const config::Table& table_;
  ObjectStore& history_;
  ObjectStore& target_;
  Ingested read_;
  std::set<std::string> counted_;  // These are the recent files of the ledgers, as first read.
  std::set<std::string> staged_;
};

}  // namespace

Result<std::map<std::string, const tasks::Ledger*>> Ledgers::feeding(const config::Table& table) {
  std::map<std::string, const tasks::Ledger*> found;
  for (const std::string& dataset : TRY(tasks::Ledger::datasets(*history_))) {
    auto known = ledgers_.find(dataset);
    if (known == ledgers_.end()) {
      known = ledgers_.emplace(dataset, TRY(tasks::Ledger::open(*history_, dataset))).first;
    } else if (table.goes_by(known->second.note(tasks::kTableNote))) {
      TRY(known->second.refresh());
    }
    if (table.goes_by(known->second.note(tasks::kTableNote))) found[dataset] = &known->second;
  }
  return found;
}

Result<Ingested> read_ingested(const config::Table& table, ObjectStore& lake, ObjectStore& history,
                               Ledgers& ledgers, ObjectStore& target) {
  for (int attempt = 1;; ++attempt) {
    Result<Ingested> read = Reading(table, history, target).run(lake, ledgers);
    const bool has_lost = !read && (read.error().kind == ErrorKind::Conflict ||
                                    read.error().kind == ErrorKind::NotFound);
    if (!has_lost || attempt == kMostAttempts) return read;
  }
}

}  // namespace varve::replica
