#include "load/split.h"

#include <algorithm>
#include <bit>

#include "base/json.h"
#include "load/index_cache.h"
#include "load/range_task.h"
#include "load/reader.h"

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

// What the driver makes of a round. Each new round has requests that settle more, so the rounds
// end.
enum class Round { Stands, WithNewRequest };

// Returns all that the tasks must agree on.
std::string outline_of(const PreparedLoad& load) {
  std::string outline = table::schemas_to_json({&load.schema, 1});
  for (const table::LedgerEntry& entry : load.entries) {
    if (entry.kind != table::LedgerEntry::Error) outline += entry.file + entry.checksum;
  }
  return outline;
}

class SplitLoad {
 public:
  SplitLoad(const config::Table& settings, table::Table& table, const LoadRequest& request,
            std::span<const Delivery> deliveries)
      : settings_(settings), table_(table), request_(request), deliveries_(deliveries) {
    range_request_.last_load = table.last_load();
    for (const Delivery& delivery : deliveries) range_request_.deliveries.push_back(delivery.time);
  }

  Result<LoadReport> run(const Clock& clock) {
    PreparedLoad load;
    while (!range_request_.deliveries.empty()) {
      const Instant started = system_now();
      range_request_.system_time = table_.next_system_time(clock());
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
    load.report.refusals.append_range(refused_);
    std::ranges::sort(load.report.refusals, {}, &table::Refusal::delivery);
    return std::move(load.report);
  }

 private:
  Status run_round() {
    const uint32_t count = request_.split.ranges;
    std::vector<std::string> range_requests;
    for (const uint64_t index : TRY(read_index_owners(table_, count))) {
      range_request_.range = {static_cast<uint32_t>(range_requests.size()), count};
      range_request_.index = index;
      range_requests.push_back(range_request_.to_json());
    }
    found_.clear();
    for (const std::string& text : TRY(request_.split.run(range_requests)))
      found_.push_back(TRY(RangeResult::from_json(text)));
    return {};
  }

  Result<Round> judge() {
    if (share_evidence() == Round::WithNewRequest) return Round::WithNewRequest;
    for (const Delivery& delivery : deliveries_) {
      if (!delivery.withdrawn && std::ranges::contains(range_request_.deliveries, delivery.time) &&
          judge_delivery(delivery) == Round::WithNewRequest) {
        return Round::WithNewRequest;
      }
    }
    const auto differs = [&](const RangeResult& one) {
      return outline_of(one.load) != outline_of(found_[0].load);
    };
    if (std::ranges::none_of(found_, differs)) return Round::Stands;
    if (!range_request_.schemas.empty()) return fail(changed_meanwhile(table_));
    range_request_.schemas = {found_[0].load.schema};
    return Round::WithNewRequest;
  }

  // Tells the tasks all that a file shows, if one of them needs more than it saw.
  Round share_evidence() {
    EvidenceByFile all;
    for (const RangeResult& one : found_) {
      for (const auto& [file, own] : one.evidence) all[file] |= own;
    }
    const EvidenceByFile told = range_request_.evidence;
    for (const RangeResult& one : found_) {
      for (const auto& [file, own] : one.evidence) {
        if (outcome_of(own, all[file]) != ReadOutcome::Stands)
          range_request_.evidence[file] |= all[file];
      }
    }
    return range_request_.evidence == told ? Round::Stands : Round::WithNewRequest;
  }

  // Takes a refused delivery out of the requests. The round still stands if no task took it.
  Round judge_delivery(const Delivery& delivery) {
    std::vector<table::Refusal> refusals;
    std::optional<RowCounts> row_counts;
    for (const RangeResult& one : found_) {
      const auto& own = one.load.report.refusals;
      const auto refusal = std::ranges::find(own, delivery.time, &table::Refusal::delivery);
      if (refusal != own.end()) refusals.push_back(*refusal);
      if (one.counts_by_delivery.contains(delivery.time))
        row_counts = row_counts.value_or(RowCounts()) += one.counts_by_delivery.at(delivery.time);
    }
    if (refusals.empty()) {
      const Status guarded = row_counts ? guard(settings_, delivery, *row_counts) : Status();
      if (guarded) return Round::Stands;
      refusals.push_back(refusal_of(delivery, guarded.error()));
    }
    // Report the first fault in the files, as a load that is not split would. Line 0 means unknown.
    refused_.push_back(std::ranges::min(refusals, {}, [](const table::Refusal& one) {
      return std::tuple(one.error.file, is_about_spelling(one.error), one.error.line - 1);
    }));
    std::erase(range_request_.deliveries, delivery.time);
    return row_counts ? Round::WithNewRequest : Round::Stands;
  }

  [[nodiscard]] PreparedLoad merged(Instant started) const {
    PreparedLoad load = found_[0].load;
    load.started = started;
    load.report.refusals.clear();
    for (const RangeResult& one : std::span(found_).subspan(1)) {
      const auto is_error = [](const auto& entry) {
        return entry.kind == table::LedgerEntry::Error;
      };
      std::ranges::copy_if(one.load.entries, std::back_inserter(load.entries), is_error);
      load.files.append_range(one.load.files);
      load.next_id = std::max(load.next_id, one.load.next_id);
      load.report.counts += one.load.report.counts;
      load.report.skipped += one.load.report.skipped;
      load.report.erased += one.load.report.erased;
      load.report.faults += one.load.report.faults;
      load.report.warnings.append_range(one.load.report.warnings);
    }
    return load;
  }

  const config::Table& settings_;
  table::Table& table_;
  const LoadRequest& request_;
  std::span<const Delivery> deliveries_;
  RangeRequest range_request_;
  std::vector<RangeResult> found_;  // These are the results of the last round.
  std::vector<table::Refusal> refused_;
};

}  // namespace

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

Result<LoadReport> load_split(const table::Workspace& workspace, const config::Table& settings,
                              table::Table& table, const LoadRequest& request,
                              std::span<const Delivery> deliveries) {
  return SplitLoad(settings, table, request, deliveries).run(workspace.clock);
}

}  // namespace varve::load
