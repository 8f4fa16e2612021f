#include "publish/publish.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "maintain/clean.h"
#include "maintain/takeover.h"
#include "publish/files.h"
#include "replica/residency.h"
#include "table/ledger.h"

namespace varve::publish {
namespace {

using Objects = std::vector<store::ObjectInfo>;

// These are properties of the published table.
constexpr const char* kSourceProperty = "varve.source";
constexpr const char* kSourceIdProperty = "varve.source.id";
constexpr const char* kViewProperty = "varve.view";

// These are counters in the log of a place that is or was listed.
constexpr const char* kRows = "varve.rows";
constexpr const char* kLastErasure = "varve.erasure";
constexpr const char* kFirstVersion = "varve.first_version";  // All before it is to be deleted.

bool is_own_file(const store::ObjectInfo& object) {
  return object.key.starts_with(table::kPublishedPrefix) && object.key.ends_with(".parquet") &&
         !object.key.contains('/');
}

bool is_data(std::string_view key) { return key.ends_with(".parquet") && !key.starts_with('_'); }

query::View view_named(const std::optional<std::string>& name) {
  if (name == "current") return query::View::Rows;
  return name == "audit" ? query::View::Audit : query::View::History;
}

Result<Instant> last_erasure(const table::Table& table) {
  Instant last = 0;
  for (const table::LedgerEntry& entry : TRY(table::read_ledger(table))) {
    if (entry.kind == table::LedgerEntry::Erase) last = entry.system_time;
  }
  return last;
}

// One attempt to bring a place up to date.
class Refresh {
 public:
  Refresh(table::Table& table, const config::Table& settings, const Job& job)
      : table_(table), settings_(settings), job_(job), target_(*job.place.store) {}

  // The files are listed before the log is read: another publisher's files can be among them only
  // if its commit is in `snapshot_` or will lose to this one. The table is read last, so that it is
  // no older than what that commit has.
  Status look() {
    held_ = TRY(target_.list("", ""));
    snapshot_ = TRY(log().latest());
    TRY(table_.refresh());
    TRY(check_target());
    columns_ = query::columns_of(table_, settings_, {view()});
    metadata_ = snapshot_.metadata;
    if (snapshot_.version < 0) metadata_ = {.id = random_uuid(), .created = system_now()};
    metadata_.fields = published_fields(columns_, view(), snapshot_.metadata.fields);
    metadata_.configuration[kSourceProperty] = table_.name().text();
    metadata_.configuration[kSourceIdProperty] = table_.snapshot().metadata.id;
    metadata_.configuration.erase(kViewProperty);
    if (job_.listed_view) metadata_.configuration[kViewProperty] = *job_.listed_view;
    return {};
  }

  [[nodiscard]] Standing standing() const {
    const Instant load = snapshot_.counter(table::kLastLoad, 0);
    return {is_current(), load > 0 ? std::optional(load) : std::nullopt};
  }

  Result<Published> run() {
    if (!job_.plan) TRY(record_place());
    if (is_current() && !job_.forgets) {
      if (job_.listed_view && !job_.plan) TRY(remove_expired());
      return Published{table::total_rows(snapshot_.files)};
    }
    const Source source{table_, view(), seed(), !job_.listed_view};
    const Cutting cutting = TRY(cut(source, present_files()));
    delta::Change change = TRY(change_for(cutting));
    const bool forgets = change.counters.contains(kFirstVersion);
    const Objects old = files_without(cutting.kept, forgets);

    Published published{cutting.rows(), true};
    for (const store::ObjectInfo& object : old)
      published.replaced.push_back(target_.url(object.key));
    if (job_.plan) return published;
    change.added = TRY(write_pieces(source, cutting, columns_, target_));
    published.files_written = change.added.size();
    published.bytes_written = table::total_bytes(change.added);
    if (job_.listed_view) TRY(remove_expired());
    TRY(commit_or_take_back(change));
    if (forgets || !job_.listed_view) TRY(table::remove_objects(target_, old));
    if (forgets) TRY(forget_earlier_versions());
    return published;
  }

 private:
  [[nodiscard]] delta::Log log() const { return {target_, ""}; }
  [[nodiscard]] query::View view() const { return view_named(job_.listed_view); }
  [[nodiscard]] Instant last_load() const { return std::max<Instant>(table_.last_load(), 0); }

  // This may move the table on to a later commit, and then what was planned is out of date.
  Status record_place() {
    const Instant load = table_.last_load();
    TRY(table::record_place(table_, table::kPublishedTo, job_.place.location));
    if (table_.last_load() == load) return {};
    return fail(lost_race());
  }

  [[nodiscard]] Error lost_race() const {
    return {ErrorKind::Conflict, "commit-conflict", "another writer committed first", "run again",
            target_.url("")};
  }

  [[nodiscard]] bool has(const char* property, const std::string& value) const {
    const auto found = snapshot_.metadata.configuration.find(property);
    return found != snapshot_.metadata.configuration.end() && found->second == value;
  }

  [[nodiscard]] Status check_target() const {
    const auto refuse = [&](std::string message, std::string hint) {
      return fail(usage_error("destination-in-use", std::move(message), std::move(hint))
                      .at(target_.url("")));
    };
    // The id stays when a table is renamed, and the name when its history is made anew.
    const bool own = snapshot_.version < 0
                         ? std::ranges::all_of(held_, is_own_file)
                         : has(kSourceProperty, table_.name().text()) ||
                               has(kSourceIdProperty, table_.snapshot().metadata.id);
    if (!own) {
      return refuse("this holds something other than a publication of " + table_.name().text(),
                    "give a place that is empty");
    }
    if (job_.listed_view && snapshot_.version >= 0 && table_.schemas().empty()) {
      return refuse("this has rows of " + table_.name().text() + ", which now has no history",
                    "restore the history, or load it anew; until then the place is left as it is");
    }
    // Delta has each writer obey these.
    const auto has_rule = [](const delta::Field& one) {
      return one.metadata.contains("delta.invariants");
    };
    if (has("delta.appendOnly", "true") ||
        std::ranges::any_of(snapshot_.metadata.fields, has_rule)) {
      return refuse("another program has set delta.appendOnly, or an invariant, on this table",
                    "take that off again, since a refresh replaces rows");
    }
    return {};
  }

  [[nodiscard]] uint64_t seed() const {
    std::string all = table_.snapshot().metadata.id + job_.listed_view.value_or("");
    for (const delta::Field& field : metadata_.fields) all += field.name + '\n' + field.type.name();
    for (const query::ShownColumn& column : columns_) {
      for (const Column& stored : column.stored) all += fmt::format(" {}", stored.id);
    }
    return hash64(all);
  }

  [[nodiscard]] bool changes_metadata() const {
    return metadata_.fields != snapshot_.metadata.fields ||
           metadata_.configuration != snapshot_.metadata.configuration;
  }

  [[nodiscard]] std::vector<delta::DataFile> present_files() const {
    std::vector<delta::DataFile> files = snapshot_.files;
    std::erase_if(files, [&](const delta::DataFile& file) {
      const auto found = std::ranges::lower_bound(held_, file.path, {}, &store::ObjectInfo::key);
      return found == held_.end() || found->key != file.path || found->size != file.size;
    });
    return files;
  }

  // Returns the data files that are held, other than these. Unless `all`, it leaves out the ones
  // that the table no longer has, or of a place that is not listed, those of other programs.
  [[nodiscard]] Objects files_without(std::span<const delta::DataFile> kept, bool all) const {
    std::set<std::string_view> named, staying;
    for (const delta::DataFile& file : snapshot_.files) named.insert(file.path);
    for (const delta::DataFile& file : kept) staying.insert(file.path);
    Objects files = held_;
    std::erase_if(files, [&](const store::ObjectInfo& object) {
      const bool counts = named.contains(object.key) || (all && is_data(object.key)) ||
                          (!job_.listed_view && is_own_file(object));
      return !counts || staying.contains(object.key);
    });
    return files;
  }

  [[nodiscard]] Objects log_before(int64_t version) const {
    const std::string first = log().key(version), number = first.substr(0, first.rfind('.'));
    Objects files = held_;
    std::erase_if(files, [&](const store::ObjectInfo& object) {
      return !object.key.starts_with(delta::kLogFolder) || object.key >= number;
    });
    return files;
  }

  [[nodiscard]] bool has_more_to_forget() const {
    const int64_t first = snapshot_.counter(kFirstVersion, 0);
    return first > 0 && !log_before(first).empty();
  }

  [[nodiscard]] bool is_current() const {
    // A table has no columns to publish until a delivery has come.
    if (job_.listed_view && snapshot_.version < 0 && table_.schemas().empty()) return true;
    if (changes_metadata() || snapshot_.counter(table::kLastLoad, -1) != last_load() ||
        present_files().size() != snapshot_.files.size() || has_more_to_forget())
      return false;
    if (!job_.listed_view) return files_without(snapshot_.files, false).empty();
    return std::ranges::all_of(snapshot_.files, is_piece) &&
           std::cmp_equal(table::total_rows(snapshot_.files), snapshot_.counter(kRows, -1));
  }

  // Returns the change without its new files.
  [[nodiscard]] Result<delta::Change> change_for(const Cutting& cutting) const {
    delta::Change change{.operation = "publish", .counters = {{table::kLastLoad, last_load()}}};
    if (changes_metadata()) change.metadata = metadata_;
    std::set<std::string_view> kept;
    for (const delta::DataFile& file : cutting.kept) kept.insert(file.path);
    for (const delta::DataFile& file : snapshot_.files) {
      if (!kept.contains(file.path)) change.removed.push_back(file.path);
    }
    if (!job_.listed_view && !snapshot_.counters.contains(kRows)) return change;

    change.counters[kRows] = static_cast<int64_t>(cutting.rows());
    const Instant erasure = change.counters[kLastErasure] = TRY(last_erasure(table_));
    const bool has_erased =
        erasure != snapshot_.counter(kLastErasure, 0) ||
        (snapshot_.version >= 0 && !has(kSourceIdProperty, table_.snapshot().metadata.id));
    if (job_.forgets || has_more_to_forget() || (has_erased && !held_.empty()))
      change.counters[kFirstVersion] = snapshot_.version + 1;
    return change;
  }

  // A version that has been forgotten could be written again, so the log's end is looked at first.
  Status commit_or_take_back(delta::Change& change) {
    change.time = system_now();
    Status committed = TRY(log().last_version(snapshot_.version)) == snapshot_.version
                           ? log().commit(snapshot_, change)
                           : fail(lost_race());
    if (!committed && committed.error().kind == ErrorKind::Conflict) {
      for (const delta::DataFile& file : change.added) TRY(target_.remove(file.path));
    }
    return committed;
  }

  Status remove_expired() {
    const Duration grace = std::max(snapshot_.metadata.interval(delta::kReplacedFileRetention)
                                        .value_or(maintain::kDefaultGrace),
                                    kHour);
    return table::remove_objects(
        target_, TRY(maintain::orphans_among(held_, is_data, log(), snapshot_, grace)));
  }

  // The log's statistics hold values too. Its start goes last, as that shows what is left to do.
  Status forget_earlier_versions() {
    TRY(log().write_checkpoint(snapshot_));
    TRY(target_.purge(""));
    TRY(table::remove_objects(target_, log_before(snapshot_.version)));
    return target_.purge(delta::kLogFolder);
  }

  table::Table& table_;
  const config::Table& settings_;
  const Job& job_;
  store::ObjectStore& target_;
  Objects held_;
  delta::Snapshot snapshot_;
  std::vector<query::ShownColumn> columns_;
  delta::Metadata metadata_;  // This is what the place should have.
};

}  // namespace

Result<Published> publish(const table::Workspace& workspace, const config::Table& settings,
                          const Job& job) {
  constexpr int kMostRaces = 10;
  TRY(replica::check_destination(workspace, settings, job.place));
  table::Table table = TRY(job.plan ? table::Table::find(workspace.history, settings)
                                    : maintain::open_for_writing(workspace, settings));
  for (int races = 1;; ++races) {
    Refresh refresh(table, settings, job);
    const Result<Published> published = refresh.look().and_then([&] { return refresh.run(); });
    // A file of either table can vanish because another writer has cleaned up.
    const bool has_lost = !published && (published.error().kind == ErrorKind::Conflict ||
                                         published.error().kind == ErrorKind::NotFound);
    if (!has_lost || races == kMostRaces) return published;
  }
}

Result<Standing> standing_of(const table::Workspace& workspace, const config::Table& settings,
                             const Job& job) {
  TRY(replica::check_destination(workspace, settings, job.place));
  table::Table table = TRY(table::Table::find(workspace.history, settings));
  Refresh refresh(table, settings, job);
  TRY(refresh.look());
  return refresh.standing();
}

}  // namespace varve::publish
