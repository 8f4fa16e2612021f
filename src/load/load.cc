#include "load/load.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>

#include "base/text.h"
#include "load/admission.h"
#include "load/batch.h"
#include "load/index_cache.h"
#include "load/split/driver.h"
#include "load/split/spool.h"
#include "load/stale_loads.h"
#include "table/semantics.h"

namespace varve::load {
namespace {

class Loader {
 public:
  Loader(const table::Workspace& workspace, const config::Table& settings,
         std::span<const lake::File> files, LoadRequest request, table::Table& table,
         LoadReport& report)
      : workspace_(workspace),
        settings_(settings),
        files_(files),
        request_(std::move(request)),
        table_(table),
        report_(report) {}

  Status run() {
    const table::Notes before = TRY(table::read_notes(table_));
    known_checksums_ = before.unchanged;
    if (!request_.range_request.empty()) return prepare_range_task();
    for (Next batch = Next::Ready; batch == Next::Ready;) {
      TRY(table::retry_on_conflict(table_, [&]() -> Status {
        batch = TRY(load_batch());
        return {};
      }));
    }
    for (auto& [time, refusal] : turned_away_) report_.refusals.push_back(std::move(refusal));
    std::ranges::stable_sort(report_.refusals, {}, &table::Refusal::delivery);
    report_.alterations = std::move(alterations_);
    if (files_.empty() && table_.snapshot().version < 0)
      report_.notices.push_back("the lake has no files of " + settings_.name.text() + " yet");
    if (request_.plan) return {};
    const Status saved = table::save_notes(table_, notes_after(before), before);
    if (!saved) report_.warnings.push_back(saved.error());
    return {};
  }

 private:
  Result<Plan> plan(std::span<const table::LedgerEntry> ledger) {
    if (!request_.decisions.rebuild) TRY(table::check_semantics(table_.schemas(), settings_));
    return plan_load(settings_, files_, ledger, request_.decisions,
                     [this](const store::ObjectInfo& file) { return checksum_of(file); });
  }

  // Tells whether deliveries are left for another batch.
  Result<Next> load_batch() {
    const std::vector<table::LedgerEntry> ledger = TRY(table::read_ledger(table_));
    Plan todo = TRY(plan(ledger));
    std::erase_if(todo.pending,
                  [&](const Delivery& delivery) { return delivery.time <= done_until_; });
    const bool rebuild = request_.decisions.rebuild;
    for (table::Refusal& refusal :
         TRY(turn_away(todo, table_, ledger, settings_, rebuild, workspace_.clock())))
      turned_away_[refusal.delivery] = std::move(refusal);
    if (done_until_ == kBeginning) TRY(begin_report(todo, ledger));
    if (todo.pending.empty() && !(rebuild && !table_.schemas().empty())) {
      TRY(alter_if_due());
      return Next::End;
    }

    const size_t offered =
        TRY(request_.split.ranges > 1 ? load_in_ranges(todo) : load_here(todo, ledger));
    if (offered > 0) done_until_ = todo.pending[offered - 1].time;
    if (offered < todo.pending.size()) return Next::Ready;
    TRY(alter_if_due());
    return Next::End;
  }

  Status begin_report(const Plan& todo, std::span<const table::LedgerEntry> ledger) {
    report_.warnings = todo.warnings;
    report_.notices = todo.notices;
    if (request_.decisions.rebuild || table_.schemas().empty()) return {};
    alterations_ = table::alterations(table_.schemas().back(), settings_);
    if (request_.partial) return {};
    const auto changed = TRY(changed_since(table_, ledger, todo.loaded_by, settings_));
    if (changed.empty()) return {};
    report_.notices.push_back(fmt::format(
        "{0} has days that were read before a change to {1}; `varve rebuild {0}` would apply it",
        settings_.name.text(), join(changed)));
    return {};
  }

  // A rename or a widening goes with the first load that follows it, or else in one of its own.
  Status alter_if_due() {
    const table::SchemaVersion* schema = table_.schema_at(kForever);
    if (request_.plan || request_.decisions.rebuild || schema == nullptr ||
        table::alterations(*schema, settings_).empty())
      return {};
    PreparedLoad load{.system_time = table_.next_system_time(workspace_.clock()),
                      .started = system_now(),
                      .schema = ColumnRegistry(settings_, table_.schemas()).altered(*schema),
                      .next_id = table_.snapshot().counter(table::kNextId, 0),
                      .only_alters = true};
    TRY(commit_load(table_, settings_, request_, load));
    add_to_report(std::move(load.report));
    return {};
  }

  [[nodiscard]] table::Notes notes_after(const table::Notes& before) const {
    if (!request_.partial) return {report_.refusals, checksums_};
    table::Notes notes{before.refusals, known_checksums_};
    std::erase_if(notes.refusals, [&](const table::Refusal& refusal) {
      return std::ranges::any_of(files_, [&](const lake::File& file) {
        return delivery_time(settings_.semantics, file.name) == refusal.delivery;
      });
    });
    notes.refusals.append_range(report_.refusals);
    return notes;
  }

  // Each of these two gives how many of the pending deliveries it dealt with.
  Result<size_t> load_here(const Plan& todo, std::span<const table::LedgerEntry> ledger) {
    const auto batch =
        TRY(Batch::start({workspace_, settings_, table_, request_, todo}, ledger, meter(todo)));
    size_t offered = 0;
    while (offered < todo.pending.size() && !batch->is_full())
      TRY(batch->offer(todo.pending[offered++]));
    const auto commit = [this](PreparedLoad& load) {
      return commit_load(table_, settings_, request_, load);
    };
    PreparedLoad load = TRY(batch->prepare(table_.next_system_time(workspace_.clock()), commit));
    if (load.report.system_time) batch->publish_cache(IndexCache::owner_of(table_), load.report);
    add_to_report(std::move(load.report));
    return offered;
  }

  Result<size_t> load_in_ranges(const Plan& todo) {
    const size_t count = split_batch_size(todo.pending, request_.split.ranges);
    add_to_report(
        TRY(load_split({workspace_, settings_, table_, request_, todo, checksums_}, count)));
    return count;
  }

  Status prepare_range_task() {
    const RangeRequest asked = TRY(RangeRequest::from_json(request_.range_request));
    const auto spool = TRY(Spool::open(Descriptor(dup(STDIN_FILENO)), asked));
    RangeTask range_task{asked, spool->round(), *spool};
    for (const auto& [file, known] : range_task.round.checksums) known_checksums_[file] = known;
    const std::vector<table::LedgerEntry> ledger = TRY(table::read_ledger(table_));
    Plan todo = TRY(plan(ledger));
    std::erase_if(todo.pending, [&](const Delivery& delivery) {
      return !std::ranges::contains(range_task.round.deliveries, delivery.time);
    });
    if (table_.last_load() != range_task.round.last_load ||
        todo.pending.size() != range_task.round.deliveries.size()) {
      return fail(changed_since_planned());
    }
    const auto batch = TRY(Batch::start(
        {workspace_, settings_, table_, request_, todo, &range_task}, ledger, nullptr));
    for (const Delivery& delivery : todo.pending) TRY(batch->offer(delivery));
    RangeResult& found = range_task.result;
    found.load = TRY(batch->prepare(range_task.round.system_time));
    found.index = hash64(random_uuid());
    batch->publish_cache(found.index, found.load.report);
    found.bytes_read = workspace_.lake->bytes_read();
    report_.range_result = found.to_json();
    return {};
  }

  void add_to_report(LoadReport batch) {
    LoadReport earlier = std::exchange(report_, std::move(batch));
    report_.follow(earlier);
    report_.table = std::move(earlier.table);
    report_.notices.insert_range(report_.notices.begin(), earlier.notices);
    report_.refusals.insert_range(report_.refusals.begin(), earlier.refusals);
    report_.warnings.insert_range(report_.warnings.begin(), earlier.warnings);
  }

  // A file that was only touched is read once, not at every run.
  Result<std::string> checksum_of(const store::ObjectInfo& file) {
    const std::string prefix = file.stamp + " ";
    std::string& known = known_checksums_[file.key];
    if (!known.starts_with(prefix)) {
      known = prefix + TRY(store::checksum_of(*TRY(workspace_.lake->open(file.key))));
    }
    checksums_[file.key] = known;
    return known.substr(prefix.size());
  }

  std::function<void(uint64_t)> meter(const Plan& plan) {
    if (!request_.progress) return nullptr;
    const bool reads_all =
        settings_.semantics.mode == config::Mode::Snapshot || request_.decisions.rebuild;
    uint64_t total = bytes_read_;
    for (const Delivery& delivery : plan.pending) {
      for (const Part& part : delivery.parts) total += reads_all || !part.loaded ? part.size : 0;
    }
    return [this, total](uint64_t bytes) {
      request_.progress(settings_.name, std::min(bytes_read_ += bytes, total), total);
    };
  }

  const table::Workspace& workspace_;
  const config::Table& settings_;
  std::span<const lake::File> files_;
  LoadRequest request_;
  table::Table& table_;
  LoadReport& report_;
  Instant done_until_ = kBeginning;  // Earlier batches dealt with the deliveries up to here.
  std::map<std::string, std::string> known_checksums_, checksums_;
  std::map<Instant, table::Refusal> turned_away_;
  std::vector<std::string> alterations_;
  std::atomic<uint64_t> bytes_read_ = 0;
};

}  // namespace

void LoadReport::follow(const LoadReport& earlier) {
  if (!system_time) system_time = earlier.system_time;
  deliveries += earlier.deliveries;
  corrections += earlier.corrections;
  withdrawn += earlier.withdrawn;
  skipped += earlier.skipped;
  erased += earlier.erased;
  faults += earlier.faults;
  counts += earlier.counts;
  if (earlier.split) {
    SplitReading& sum = split ? *split : split.emplace(earlier.split->ranges);
    sum.file_bytes += earlier.split->file_bytes;
    sum.bytes_read += earlier.split->bytes_read;
  }
  files.insert_range(files.begin(), earlier.files);
  files_with_erased.append_range(earlier.files_with_erased);
}

Status load_table(const table::Workspace& workspace, const config::Table& settings,
                  table::Table& table, std::span<const lake::File> files,
                  const LoadRequest& request, LoadReport& report) {
  return Loader(workspace, settings, files, request, table, report).run();
}

Status check_read_options(const config::Table& settings) {
  return formats::check_options(settings.reading).transform_error([&](Error error) {
    return std::move(error).at(settings.file, settings.line);
  });
}

}  // namespace varve::load
