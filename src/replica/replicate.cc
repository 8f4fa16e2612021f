#include "replica/replicate.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "base/json.h"
#include "base/parallel.h"
#include "base/text.h"
#include "replica/arrival.h"
#include "replica/mask_key.h"
#include "replica/residency.h"
#include "table/ledger.h"
#include "tasks/posts.h"

namespace varve::replica {
namespace {

using Objects = std::vector<store::ObjectInfo>;

// It holds the stamp that each raw file had in the lake when it was copied, since a copy has a
// stamp of its own.
using Stamps = std::map<std::string, std::string>;

std::string stamps_key(const config::TableName& name) { return name.text() + "/_copied.json"; }

Result<Stamps> read_stamps(const table::Replica& replica, const config::TableName& name) {
  const auto text = TRY(replica.history->get_if_present(stamps_key(name)));
  const auto read = [](const Json& json) {
    Stamps stamps;
    for (const Json& pair : json) stamps.emplace(pair.at(0), pair.at(1));
    return stamps;
  };
  return read_json(text.value_or("[]"), read).value_or(Stamps());
}

Status write_stamps(const table::Replica& replica, const config::TableName& name,
                    const Stamps& stamps) {
  const std::vector<std::pair<std::string, std::string>> pairs(stamps.begin(), stamps.end());
  return replica.history->put(stamps_key(name), json_text(pairs), store::WriteMode::Replace);
}

Result<Objects> not_yet_copied(std::span<const lake::File> raw, const table::Replica& replica,
                               const Stamps& stamps) {
  Objects missing;
  if (raw.empty()) return missing;
  const Objects held = TRY(replica.lake->list(raw.front().name.source + "/", ""));
  for (const lake::File& file : raw) {
    const store::ObjectInfo& object = file.object;
    const auto copy = std::ranges::lower_bound(held, object.key, {}, &store::ObjectInfo::key);
    if (copy != held.end() && copy->key == object.key && copy->size == object.size) {
      // A copy that has no stamp yet was made by an attempt that stopped half way.
      const auto stamp = stamps.find(object.key);
      if (stamp == stamps.end() ? copy->modified > object.modified
                                : stamp->second == object.stamp) {
        continue;
      }
    }
    missing.push_back(object);
  }
  return missing;
}

Status copy_raw(store::ObjectStore& from, store::ObjectStore& to, const Objects& objects,
                store::WriteMode mode, Copied& copied) {
  const auto copy = [&](size_t i) -> Status {
    const auto done = table::copy_object(from, to, objects[i].key, mode);
    // It may have been archived since the listing.
    return done || done.error().kind == ErrorKind::NotFound ? Status() : fail(done.error());
  };
  TRY(parallel_io(objects.size(), copy, table::copies_at_once(from, to)));
  copied.files += objects.size();
  for (const store::ObjectInfo& object : objects) copied.bytes += object.size;
  return {};
}

Status replicate_raw(const table::Workspace& workspace, const config::TableName& name,
                     std::span<const lake::File> raw, const table::Replica& replica,
                     Copied& copied) {
  const Stamps before = TRY(read_stamps(replica, name));
  const Objects missing = TRY(not_yet_copied(raw, replica, before));
  TRY(copy_raw(*workspace.lake, *replica.lake, missing, store::WriteMode::Replace, copied));
  Stamps after;
  for (const lake::File& file : raw) after[file.object.key] = file.object.stamp;
  return after == before ? Status() : write_stamps(replica, name, after);
}

// A ledger of the target's that is further on stays, and so do its staged files.
Status put_ledgers(const Ingested& ingested, store::ObjectStore& target) {
  bool is_ahead = false;
  for (const tasks::LedgerCopy& ledger : ingested.ledgers)
    is_ahead |= TRY(ledger.put_in(target)) > ledger.position;
  if (is_ahead) return {};
  for (const std::string& key : ingested.obsolete) TRY(target.remove(key));
  return {};
}

// A primary that lost only its history, or only its lake, still has the other as it was at the end,
// which may be later than the replica. Nothing can then make the two agree about what has landed.
// `known` is what the primary has or had, and `uncopied` what it landed beyond the replica.
Status restore_ledgers(const Ingested& ingested, store::ObjectStore& history,
                       const std::set<std::string>& known, const std::set<std::string>& uncopied) {
  for (const tasks::LedgerCopy& copy : ingested.ledgers) {
    const uint64_t before = TRY(copy.put_in(history));
    if (before < copy.position && !uncopied.empty()) {
      Call::current().warn(data_error(
          "ledger-behind",
          fmt::format("the restored ledger of {} does not count {} in the lake, from {}",
                      copy.dataset, counted(uncopied.size(), "file"), *uncopied.begin()),
          "the next ingest lands those records again if the source still has them; if so, move "
          "the files out of the lake before the next run"));
    }
    if (before <= copy.position) continue;
    const auto landed = tasks::recent_files(TRY(tasks::Ledger::open(history, copy.dataset)));
    const auto lost =
        std::ranges::find_if(landed, [&](const std::string& key) { return !known.contains(key); });
    if (lost == landed.end()) continue;
    Call::current().warn(data_error(
        "ledger-ahead",
        fmt::format("the ledger of {} counts {}, which is in neither lake", copy.dataset, *lost),
        "ingest does not read those records again, so they are kept only if they were loaded; "
        "varve.files says which were"));
  }
  return {};
}

bool is_hashed(const config::Config& config, const config::Table& table) {
  return std::ranges::any_of(config.access.grants, [&](const config::Grant& grant) {
    return grant.covers(table.name) &&
           std::ranges::contains(grant.masks | std::views::values, config::Mask::Hash);
  });
}

}  // namespace

std::vector<const table::Replica*> replicas_for(const table::Workspace& workspace,
                                                const config::Table& table) {
  std::vector<const table::Replica*> allowed;
  for (const table::Replica& replica : workspace.replicas) {
    if (allows_region(table, replica.location.region)) allowed.push_back(&replica);
  }
  return allowed;
}

Result<std::optional<std::vector<lake::File>>> replicate_ingested(const table::Workspace& workspace,
                                                                  const config::Table& table,
                                                                  Ledgers& ledgers,
                                                                  const table::Replica& replica,
                                                                  Copied& copied) {
  Ingested ingested =
      TRY(read_ingested(table, *workspace.lake, *workspace.history, ledgers, *replica.history));
  if (ingested.ledgers.empty()) return std::nullopt;
  std::vector<std::string> landed;
  const Stamps stamps = TRY(read_stamps(replica, table.name));
  for (const store::ObjectInfo& file : TRY(not_yet_copied(ingested.raw, replica, stamps))) {
    if (!file.key.ends_with(".jsonl")) continue;
    landed.push_back(file.key);
    ++copied.files;
    copied.bytes += file.size;
  }
  if (!landed.empty()) TRY(send_arrival(*workspace.lake, landed, ingested.ledgers, replica));
  TRY(finish_arrivals(*replica.lake, *replica.history));
  TRY(put_ledgers(ingested, *replica.history));
  return std::move(ingested.raw);
}

Result<Copied> replicate(const table::Workspace& workspace, const config::Table& table,
                         std::span<const lake::File> raw, Ledgers& ledgers,
                         const table::Replica& replica) {
  TRY(check_caller(workspace.config, table));
  TRY(check_place(workspace.config, table, replica.location, *replica.history));

  // Since it is opened first, the copy cannot be ahead unless it has diverged, and then not even
  // its raw files may be touched.
  const table::Table copy = TRY(table::Table::open(replica.history, table.name));
  table::Table primary = TRY(table::Table::find(workspace.history, table));
  TRY(check_follows(copy, primary));

  Copied copied;
  TRY(mirror(primary, replica.history, copied, [&]() -> Status {
    const auto counted = TRY(replicate_ingested(workspace, table, ledgers, replica, copied));
    return replicate_raw(workspace, table.name, counted ? *counted : raw, replica, copied);
  }));
  // The key is made now if no query has needed it yet, since none can be made while the primary is
  // down.
  if (is_hashed(workspace.config, table)) TRY(mask_key(workspace));
  TRY(copy_mask_key(*workspace.history, *replica.history, copied));
  return copied;
}

Result<Copied> restore(const table::Workspace& workspace, const config::Table& table,
                       Ledgers& ledgers, const table::Replica& replica) {
  TRY(check_residency(workspace, table));
  table::Table copy = TRY(table::Table::find(replica.history, table));
  const table::Table primary = TRY(table::Table::find(workspace.history, table));
  const bool behind = primary.snapshot().version < copy.snapshot().version;
  TRY(behind ? check_follows(primary, copy) : check_follows(copy, primary));

  TRY(finish_arrivals(*replica.lake, *replica.history));
  std::set<std::string> present, uncopied;
  for (const lake::File& file : TRY(table::list_raw_files(table, *workspace.lake))) {
    present.insert(file.object.key);
    if (file.object.key.ends_with(".jsonl")) uncopied.insert(file.object.key);
  }
  for (const table::LedgerEntry& entry : TRY(table::read_ledger(behind ? copy : primary))) {
    if (entry.kind == table::LedgerEntry::Archive) present.insert(entry.file);
  }
  Objects missing;
  for (const lake::File& file : TRY(table::list_raw_files(table, *replica.lake))) {
    if (present.insert(file.object.key).second) missing.push_back(file.object);
    uncopied.erase(file.object.key);
  }
  Copied copied;
  TRY(copy_raw(*replica.lake, *workspace.lake, missing, store::WriteMode::Create, copied));
  const Ingested ingested =
      TRY(read_ingested(table, *replica.lake, *replica.history, ledgers, *workspace.history));
  TRY(restore_ledgers(ingested, *workspace.history, present, uncopied));
  if (behind) TRY(mirror(copy, workspace.history, copied));
  TRY(copy_mask_key(*replica.history, *workspace.history, copied));
  return copied;
}

Result<Lag> replica_lag(const table::Table& primary, std::span<const lake::File> raw,
                        const table::Replica& replica) {
  const table::Table copy = TRY(table::Table::open(replica.history, primary.folder()));
  table::Table latest = primary;
  if (copy.snapshot().version > latest.snapshot().version) TRY(latest.refresh());
  TRY(check_follows(copy, latest));

  Lag lag{.commits = static_cast<uint64_t>(latest.snapshot().version - copy.snapshot().version)};
  if (lag.commits > 0) lag.since = TRY(latest.log().read(copy.snapshot().version + 1)).change.time;
  const Stamps stamps = TRY(read_stamps(replica, primary.name()));
  for (const store::ObjectInfo& object : TRY(not_yet_copied(raw, replica, stamps))) {
    ++lag.raw_files;
    lag.raw_bytes += object.size;
    lag.since = std::min(lag.since.value_or(kForever), object.modified);
  }
  return lag;
}

}  // namespace varve::replica
