#include "load/split/driver.h"

#include <algorithm>
#include <bit>
#include <ranges>

#include "base/json.h"
#include "formats/format.h"
#include "load/index_cache.h"
#include "load/reader.h"
#include "load/split/pieces.h"

namespace varve::load {
namespace {

// These are the stored bytes that one range should take, of one delivery and of all those in one
// load.
constexpr uint64_t kDeliveryBytes = uint64_t{4} << 30;
constexpr uint64_t kBatchBytes = uint64_t{8} << 30;

Error changed_meanwhile(const table::Table& table) {
  return {ErrorKind::Conflict, "file-changed", "the executors did not all read the same files",
          "run again once the files are complete", table.name().text()};
}

// The tasks save their indexes before the commit, so a note written after it says which to trust.
std::string indexes_key(const table::Table& table) {
  return table.key(table::kCacheFolder) + "ranges.json";
}

Result<std::vector<uint64_t>> read_index_owners(const table::Table& table, uint32_t ranges) {
  const std::string text = TRY(table.store().get_if_present(indexes_key(table))).value_or("");
  auto owners = read_json(text, [&](const Json& note) {
                  return note.at("owner") == IndexCache::owner_of(table)
                             ? note.at("ranges").get<std::vector<uint64_t>>()
                             : std::vector<uint64_t>();
                }).value_or({});
  if (owners.size() != ranges) owners.assign(ranges, 0);
  return owners;
}

Status write_index_owners(const table::Table& table, std::span<const RangeResult> found) {
  Json note = {{"owner", IndexCache::owner_of(table)}};
  for (const RangeResult& one : found) note["ranges"].push_back(one.index);
  return table.store().put(indexes_key(table), json_text(note), store::WriteMode::Cache);
}

// Judges a task's reading of a file, given that it saw only its `own` part of the file's evidence.
ReadOutcome outcome_of(formats::FileEvidence own, formats::FileEvidence all) {
  // The refusal needs the values that show its cause, which can lie in different ranges.
  if (!formats::check_settled(all)) return ReadOutcome::NeedsEveryRecord;
  const formats::Conventions whole = formats::conventions_of(all, {});
  const bool agrees = formats::check_settled(own) && formats::conventions_of(own, whole) == whole;
  return agrees ? ReadOutcome::Stands : ReadOutcome::WrongConventions;
}

// A load that is not split judges a file's spelling only if no record is bad under every spelling.
bool is_about_spelling(const Error& error) {
  return error.code.starts_with("ambiguous-") || error.code == "mixed-encoding";
}

// Faults compare as a load on one machine meets them.
struct FaultOrder {
  bool is_clash = false;  // Two records of one key are looked for once every file has been read.
  std::string file;
  enum Kind : uint8_t { BadRecords, Other, Spelling } kind = BadRecords;
  bool has_no_line = false;
  uint64_t line = 0;
  uint64_t record = 0;

  auto operator<=>(const FaultOrder&) const = default;
};

// What the driver makes of a round. Each new round has requests that settle more, so the rounds
// end.
enum class Round { Stands, WithNewRequest };

// Returns all that the tasks must agree on.
std::string outline_of(const PreparedLoad& load) {
  std::string outline = table::schemas_to_json({&load.schema, 1});
  for (const table::LedgerEntry& entry : load.entries) {
    if (entry.kind == table::LedgerEntry::Load) outline += entry.file + entry.checksum;
  }
  return outline;
}

// Returns the parts that the tasks will read.
std::vector<Part> parts_to_read(const SplitJob& job, std::span<const Delivery> deliveries) {
  const bool is_snapshot = job.settings.semantics.mode == config::Mode::Snapshot;
  std::map<std::string, Part> parts;
  for (const Delivery& delivery : deliveries) {
    const Delivery* read = &delivery;
    if (delivery.withdrawn) {
      // Rows that cited a withdrawn snapshot will cite the next one.
      const auto next = job.plan.standing.upper_bound(delivery.time);
      if (!is_snapshot || delivery.before.empty() || next == job.plan.standing.end()) continue;
      read = &next->second;
    } else if (!delivery.naming || std::ranges::all_of(delivery.parts, &Part::loaded)) {
      continue;
    }
    for (const Part& part : read->parts) {
      if ((is_snapshot || !part.loaded) &&
          formats::file_type(part.name.suffix, job.settings.reading))
        parts.emplace(part.file, part);
    }
  }
  return {std::from_range, std::views::values(parts)};
}

class SplitLoad {
 public:
  SplitLoad(const SplitJob& job, size_t count)
      : job_(job),
        settings_(job.settings),
        table_(job.table),
        request_(job.request),
        deliveries_(std::span(job.plan.pending).first(count)),
        round_{.last_load = table_.last_load(), .checksums = job.checksums} {
    for (const Delivery& delivery : deliveries_) round_.deliveries.push_back(delivery.time);
  }

  Result<LoadReport> run() {
    TRY(route());
    PreparedLoad load;
    while (!round_.deliveries.empty()) {
      const Instant started = system_now();
      round_.system_time = table_.next_system_time(job_.workspace.clock());
      TRY(run_round());
      const Result<Round> round = judge();
      load = merged(started);
      if (round == Round::Stands) break;
      TRY(discard_load(table_, std::exchange(load, {})));
      TRY(Result<Round>(round));
    }
    TRY(commit_load(table_, settings_, request_, load));
    const Status noted = load.report.system_time ? write_index_owners(table_, found_) : Status();
    if (!noted) load.report.warnings.push_back(noted.error());
    load.report.split = reading_;
    load.report.refusals.append_range(refused_);
    std::ranges::sort(load.report.refusals, {}, &table::Refusal::delivery);
    return std::move(load.report);
  }

 private:
  Status route() {
    const std::vector<Part> parts = parts_to_read(job_, deliveries_);
    Routed routed = TRY(route_parts(parts, settings_.reading, request_.split, round_.last_load));
    round_.files = std::move(routed.files);
    frames_ = std::move(routed.frames);
    reading_ = {.ranges = request_.split.ranges, .bytes_read = routed.bytes_read};
    for (const Part& part : parts) reading_.file_bytes += part.size;
    return {};
  }

  Status run_round() {
    const uint32_t count = request_.split.ranges;
    const std::string round = round_.to_json();
    std::vector<std::string> requests;
    for (const uint64_t index : TRY(read_index_owners(table_, count))) {
      const auto number = static_cast<uint32_t>(requests.size());
      requests.push_back(
          RangeRequest{{number, count}, index, round.size(), frames_[number]}.to_json());
    }
    found_.clear();
    faults_.clear();
    for (const std::string& text : TRY(request_.split.run(requests, round))) {
      RangeResult& one = found_.emplace_back(TRY(RangeResult::from_json(text)));
      reading_.bytes_read += one.bytes_read;
      for (auto& [file, own] : one.faults) faults_[file].add(std::move(own));
    }
    return {};
  }

  Result<Round> judge() {
    if (share_evidence() == Round::WithNewRequest || share_all_bad() == Round::WithNewRequest ||
        share_only_deletes() == Round::WithNewRequest)
      return Round::WithNewRequest;
    for (const Delivery& delivery : deliveries_) {
      if (!delivery.withdrawn && std::ranges::contains(round_.deliveries, delivery.time) &&
          judge_delivery(delivery) == Round::WithNewRequest) {
        return Round::WithNewRequest;
      }
    }
    TRY(check_each_record_taken());
    const auto differs = [&](const RangeResult& one) {
      return outline_of(one.load) != outline_of(found_[0].load);
    };
    if (std::ranges::none_of(found_, differs)) return Round::Stands;
    if (!round_.schemas.empty()) return fail(changed_meanwhile(table_));
    round_.schemas = {found_[0].load.schema};
    return Round::WithNewRequest;
  }

  Status check_each_record_taken() {
    for (const table::LedgerEntry& entry : found_[0].load.entries) {
      uint64_t taken = 0;
      for (RangeResult& one : found_) taken += one.own_records[entry.file];
      if (entry.kind == table::LedgerEntry::Load && taken != entry.record)
        return fail(changed_meanwhile(table_));
    }
    return {};
  }

  // Tells the tasks of each file that has no good record, and so brings no columns.
  Round share_all_bad() {
    const size_t told = round_.all_bad.size();
    for (const auto& [name, file] : round_.files) {
      const size_t bad = faults_[name].bad_records.size();
      if (bad > 0 && bad == file.records) round_.all_bad.insert(name);
    }
    return round_.all_bad.size() == told ? Round::Stands : Round::WithNewRequest;
  }

  Round share_only_deletes() {
    std::map<std::string, Kinds> all;
    for (const RangeResult& one : found_) {
      for (const auto& [file, own] : one.kinds) all[file] |= own;
    }
    const size_t told = round_.only_deletes.size();
    for (const auto& [file, kinds] : all) {
      if (kinds.has_only_deletes() && !settings_.semantics.deleted.empty())
        round_.only_deletes.insert(file);
    }
    return round_.only_deletes.size() == told ? Round::Stands : Round::WithNewRequest;
  }

  // Tells the tasks all that a file shows, if one of them needs more than it saw.
  Round share_evidence() {
    EvidenceByFile all;
    for (const RangeResult& one : found_) {
      for (const auto& [file, own] : one.evidence) all[file] |= own;
    }
    const EvidenceByFile told = round_.evidence;
    for (const RangeResult& one : found_) {
      for (const auto& [file, own] : one.evidence) {
        if (outcome_of(own, all[file]) != ReadOutcome::Stands) round_.evidence[file] |= all[file];
      }
    }
    return round_.evidence == told ? Round::Stands : Round::WithNewRequest;
  }

  // Returns the fault that one machine would meet first.
  Status first_fault(const Delivery& delivery) {
    std::map<FaultOrder, Error> faults;
    for (const Part& part : delivery.parts) {
      Status status = judge_records(settings_, faults_[part.file].bad_records,
                                    [](const RecordFault& fault) { return fault.error.line; });
      if (!status)
        faults.emplace(FaultOrder{.file = part.file}, std::move(status).error().at(part.file));
    }
    for (RangeResult& one : found_) {
      const auto& own = one.load.report.refusals;
      const auto refusal = std::ranges::find(own, delivery.time, &table::Refusal::delivery);
      if (refusal == own.end()) continue;
      const Error& error = refusal->error;
      const uint64_t clash = one.clashes[delivery.time];
      const auto kind = is_about_spelling(error) ? FaultOrder::Spelling : FaultOrder::Other;
      faults.emplace(FaultOrder{clash != 0, error.file, kind, error.line == 0, error.line, clash},
                     error);
    }
    return faults.empty() ? Status() : fail(faults.begin()->second);
  }

  std::vector<Error> all_faults(const Delivery& delivery) {
    std::vector<Error> faults;
    for (const Part& part : delivery.parts) {
      const std::vector<RecordFault>& bad = faults_[part.file].bad_records;
      if (judge_records(settings_, bad, [](const RecordFault&) { return 0; })) continue;
      for (const RecordFault& fault : bad | std::views::take(kMostFaults))
        faults.push_back(placed(fault, part.file));
    }
    for (const RangeResult& one : found_) {
      for (const table::Refusal& refusal : one.load.report.refusals) {
        if (refusal.delivery != delivery.time) continue;
        if (!is_about_spelling(refusal.error)) faults.push_back(refusal.error);
        faults.append_range(refusal.further);
      }
    }
    return faults;
  }

  // Takes a refused delivery out of the requests. The round still stands if no task took it.
  Round judge_delivery(const Delivery& delivery) {
    std::optional<RowCounts> row_counts;
    bool was_taken = false;
    for (const RangeResult& one : found_) {
      was_taken |= !std::ranges::contains(one.load.report.refusals, delivery.time,
                                          &table::Refusal::delivery);
      if (one.counts_by_delivery.contains(delivery.time))
        row_counts = row_counts.value_or(RowCounts()) += one.counts_by_delivery.at(delivery.time);
    }
    Status verdict = first_fault(delivery);
    if (verdict && row_counts) verdict = check_row_counts(settings_, delivery, *row_counts);
    if (verdict) return Round::Stands;
    refused_.push_back(refusal_of(delivery, verdict.error()));
    refused_.back().further = further_faults(verdict.error(), all_faults(delivery));
    std::erase(round_.deliveries, delivery.time);
    return was_taken ? Round::WithNewRequest : Round::Stands;
  }

  PreparedLoad merged(Instant started) {
    PreparedLoad load = found_[0].load;
    load.started = started;
    load.report.refusals.clear();
    for (const table::LedgerEntry& entry : std::exchange(load.entries, {})) {
      load.entries.push_back(entry);
      if (entry.kind != table::LedgerEntry::Load) continue;
      load.entries.append_range(faults_[entry.file].entries(entry.file, entry.valid_time));
      load.report.faults += faults_[entry.file].count();
    }
    for (const RangeResult& one : std::span(found_).subspan(1)) {
      load.files.append_range(one.load.files);
      load.next_id = std::max(load.next_id, one.load.next_id);
      load.report.counts += one.load.report.counts;
      load.report.skipped += one.load.report.skipped;
      load.report.erased += one.load.report.erased;
      load.report.warnings.append_range(one.load.report.warnings);
      load.report.restated.insert_range(one.load.report.restated);
      for (const table::LedgerEntry& entry : one.load.entries) {
        if (entry.kind == table::LedgerEntry::Silent) load.entries.push_back(entry);
      }
    }
    load.report.warnings = first_of_each(std::move(load.report.warnings));
    return load;
  }

  const SplitJob& job_;
  const config::Table& settings_;
  table::Table& table_;
  const LoadRequest& request_;
  std::span<const Delivery> deliveries_;
  RoundRequest round_;
  std::vector<uint64_t> frames_;  // It counts those that each range was sent.
  SplitReading reading_;
  // These two are from the last round.
  std::vector<RangeResult> found_;
  std::map<std::string, FileFaults> faults_;
  std::vector<table::Refusal> refused_;
};

}  // namespace

std::string_view obstacle_to_split(const config::Table& settings) {
  if (!settings.guards.empty()) return "a guard needs the whole table";
  return settings.semantics.may_truncate() ? "a truncate ends the rows of every range" : "";
}

uint32_t ranges_for(const config::Table& settings, std::span<const lake::File> files) {
  std::map<Instant, uint64_t> sizes;
  uint64_t largest = 0;
  for (const auto& versions : lake::highest_versions(files)) {
    const lake::File& file = *versions.front();
    largest =
        std::max(largest, sizes[delivery_time(settings.semantics, file.name)] += file.object.size);
  }
  return std::bit_ceil((largest + kDeliveryBytes - 1) / kDeliveryBytes);
}

size_t split_batch_size(std::span<const Delivery> pending, uint32_t ranges) {
  size_t count = 0;
  for (uint64_t bytes = 0; count < pending.size() && bytes < kBatchBytes * ranges; ++count) {
    for (const Part& part : pending[count].parts) bytes += part.size;
  }
  return count;
}

Result<LoadReport> load_split(const SplitJob& job, size_t count) {
  return SplitLoad(job, count).run();
}

}  // namespace varve::load
