#include "load/batch.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/parallel.h"
#include "config/config.h"
#include "load/admission.h"
#include "load/citations.h"
#include "load/layouts.h"

namespace varve::load {
namespace {

bool is_refusal(const Status& status) { return !status && status.error().kind == ErrorKind::Data; }

const table::SchemaVersion* last_schema(const table::Table& table) {
  return table.schema_at(kForever);
}

KeyRange range_of(const Batch::Job& job) {
  return job.range_task != nullptr ? job.range_task->request.range : KeyRange();
}

const table::SchemaVersion* agreed_schema(const Batch::Job& job) {
  const bool has_one = job.range_task != nullptr && !job.range_task->round.schemas.empty();
  return has_one ? &job.range_task->round.schemas.back() : nullptr;
}

}  // namespace

Batch::Batch(const Job& job, std::function<void(uint64_t)> progress)
    : workspace_(job.workspace),
      settings_(job.settings),
      table_(job.table),
      request_(job.request),
      plan_(job.plan),
      is_split_(job.range_task != nullptr),
      registry_(settings_, table_.schemas(), agreed_schema(job)),
      parsing_{settings_, read_options(settings_, last_schema(table_)), registry_, range_of(job)},
      files_(*workspace_.lake),
      reader_(parsing_, files_, job.range_task, std::move(progress)),
      current_(table_, parsing_.range),
      schema_(registry_.altered(request_.decisions.rebuild || table_.schemas().empty()
                                    ? table::SchemaVersion()
                                    : table_.schemas().back())) {}

Result<std::unique_ptr<Batch>> Batch::start(const Job& job,
                                            std::span<const table::LedgerEntry> ledger,
                                            std::function<void(uint64_t)> progress) {
  const auto& [workspace, settings, table, request, plan, range_task] = job;
  std::unique_ptr<Batch> batch(new Batch(job, std::move(progress)));
  TRY(batch->parsing_.prepare(table, ledger));
  batch->horizon_ = horizon_in(ledger);
  TRY(forget_withdrawn_columns(batch->schema_, table, ledger, plan.pending));
  const bool rebuild = request.decisions.rebuild;
  if (rebuild) batch->entries_.push_back({table::LedgerEntry::Reset});

  if (range_task != nullptr) {
    batch->registry_.put_key_first();
  } else {
    batch->files_.expect(plan.pending,
                         rebuild || settings.semantics.mode == config::Mode::Snapshot);
  }
  batch->gate_ = TRY(Gate::open(settings));
  const ModeContext context{settings,        table,   plan,       batch->reader_,
                            batch->current_, rebuild, range_task, batch->gate_.get(),
                            batch->horizon_};
  switch (settings.semantics.mode) {
    case config::Mode::Snapshot:
      batch->mode_ = TRY(snapshot_mode(context, ledger));
      break;
    case config::Mode::Changes:
      batch->mode_ = changes_mode(context);
      break;
    case config::Mode::Append:
      batch->mode_ = append_mode(context);
      break;
  }
  return batch;
}

Status Batch::offer(const Delivery& delivery) {
  if (delivery.withdrawn) {
    TRY(mode_->withdraw(delivery, schema_));
    ++done_.withdrawn;
    withdrawn_.insert(delivery.time);
    // A twin that went unrecorded would count as a new file once the other was removed.
    TRY(note_decision(delivery.time, delivery.twins, table::LedgerEntry::Withdraw));
    return note_decision(delivery.time, delivery.parts, table::LedgerEntry::Withdraw);
  }
  const bool is_loaded = std::ranges::all_of(delivery.parts, &Part::loaded) && delivery.naming;
  if (is_loaded && request_.decisions.rebuild) return retake(delivery);
  const Status outcome = is_loaded ? Status() : take(delivery);
  if (delivery.accepted) note_idle_acceptance(delivery, is_loaded, outcome);
  if (outcome && delivery.accepted)
    return note_decision(delivery.time, delivery.parts, table::LedgerEntry::Accept);
  if (!is_refusal(outcome)) return outcome;

  note_refusal(delivery, outcome.error());
  return request_.decisions.rebuild && !delivery.before.empty() ? retake(delivery) : Status();
}

void Batch::note_idle_acceptance(const Delivery& delivery, bool is_loaded, const Status& outcome) {
  // A rebuild judges a copy of the delivery, and one range of a split load sees only its own rows.
  const bool sees_all = !request_.decisions.rebuild && !is_split_;
  std::string cause;
  if (is_loaded) {
    cause = "it was loaded already, so only the decision is recorded";
  } else if (is_refusal(outcome)) {
    cause = "it overrules the guards, and not the fault " + outcome.error().code;
  } else if (outcome && sees_all && !delivery.needed_accepting) {
    cause = "nothing held it back";
  }
  if (cause.empty()) return;
  done_.notices.push_back(fmt::format("--accept had no effect on {}@{}: {}", settings_.name.text(),
                                      format_moment(delivery.time), cause));
}

void Batch::note_refusal(const Delivery& delivery, Error error) {
  table::Refusal& refusal = done_.refusals.emplace_back(refusal_of(delivery, std::move(error)));
  std::vector<Error> faults = reader_.take_faults();
  if (gate_) refusal.guards = gate_->take_results();
  for (const auto& [guard, result] : std::views::zip(settings_.guards, refusal.guards)) {
    if (!result.passed && !guard.only_warns)
      faults.push_back(failed_guard(settings_, guard, delivery));
  }
  refusal.further = further_faults(refusal.error, std::move(faults));
}

void Batch::note_guards(const Delivery& delivery, std::span<const table::GuardResult> results) {
  for (const auto& [guard, found] : std::views::zip(settings_.guards, results)) {
    table::GuardResult result = found;
    result.warned = !result.passed && !delivery.accepted;
    if (result.warned) done_.warnings.push_back(failed_guard(settings_, guard, delivery));
    entries_.push_back({.kind = table::LedgerEntry::Guard,
                        .valid_time = delivery.time,
                        .detail = result.to_json()});
  }
}

Status Batch::take(const Delivery& delivery) {
  Delivery read_whole;
  if (request_.decisions.rebuild) {
    read_whole = delivery;
    for (Part& part : read_whole.parts) part.loaded = false;
  }
  ParsedDelivery reading =
      TRY(mode_->take(request_.decisions.rebuild ? read_whole : delivery, schema_));
  schema_ = std::move(reading.schema);
  learn_names(settings_, &schema_, parsing_.options);
  ++done_.deliveries;
  done_.corrections += delivery.replaced().empty() ? 0 : 1;
  done_.skipped += reading.skipped;
  done_.erased += reading.erased;
  done_.files_with_erased.append_range(reading.files_with_erased);
  done_.faults += reading.faults;
  for (table::LedgerEntry& entry : reading.entries) {
    if (entry.kind == table::LedgerEntry::Load) done_.files.push_back(entry.file);
    entries_.push_back(std::move(entry));
  }
  if (gate_) note_guards(delivery, gate_->take_results());
  return {};
}

// A rebuild must not lose a day: it reads again what was loaded, or else does nothing at all.
Status Batch::retake(const Delivery& delivery) {
  Status outcome = take({.time = delivery.time, .parts = delivery.before, .accepted = true});
  if (is_refusal(outcome)) outcome.error().message += "; nothing was rebuilt";
  return outcome;
}

Status Batch::note_decision(Instant time, std::span<const Part> parts,
                            table::LedgerEntry::Kind kind) {
  for (const Part& part : parts) {
    table::LedgerEntry entry{kind, 0, time, part.file, part.size, part.stamp, part.checksum};
    const auto just_read = std::ranges::find(entries_, part.file, &table::LedgerEntry::file);
    // The driver of a split load takes these entries from the first range.
    if (entry.checksum.empty() && parsing_.range.number == 0) {
      entry.checksum = just_read != entries_.end()
                           ? just_read->checksum
                           : TRY(store::checksum_of(*TRY(workspace_.lake->open(part.file))));
    }
    entries_.push_back(std::move(entry));
  }
  return {};
}

bool Batch::is_full() const {
  if (request_.decisions.rebuild || request_.plan || mode_->bytes() <= request_.batch_bytes)
    return false;
  // The schema version already lacks the columns of all that is to be withdrawn.
  return std::ranges::count(plan_.pending, true, &Delivery::withdrawn) == std::ssize(withdrawn_);
}

// A table that is left with no rows still shows columns, though they bind no file.
table::SchemaVersion Batch::final_schema() {
  if (!schema_.columns.empty() || table_.schemas().empty()) return schema_;
  table::SchemaVersion empty =
      request_.decisions.rebuild ? table::declared_schema(settings_) : table_.schemas().back();
  empty.layouts.clear();
  if (!request_.decisions.rebuild) return empty;
  for (table::TableColumn& column : empty.columns) column = registry_.target(column.name).column;
  return empty;
}

Result<PreparedLoad> Batch::prepare(Instant system_time, const Commit& commit) {
  if (entries_.empty()) return PreparedLoad{.report = std::move(done_)};
  const bool rebuild = request_.decisions.rebuild;
  PreparedLoad load{system_time, system_now(), final_schema(), std::move(entries_)};
  // A belief that is written again may date from before a withdrawal took columns away.
  std::vector<table::SchemaVersion> written = {load.schema};
  if (!rebuild && !table_.schemas().empty()) written.push_back(table_.schemas().back());

  Citations citations(plan_, reader_, schema_);
  if (rebuild) withdrawn_.insert_range(plan_.withdrawn);
  TRY(citations.find_stale(table_, current_, withdrawn_));
  LoadOutput output(
      table_, reader_.file_names(), citations,
      {system_time, horizon_, table::stored_columns(written), request_.plan, parsing_.range});
  // A table in `changes` mode withdraws its own events, but this one may have left that mode.
  if (rebuild && settings_.semantics.mode != config::Mode::Changes)
    output.amend(TRY(current_.withdraw({table::Content::Events}, nullptr, [](const auto&) {})));
  const std::jthread freeing([gate = std::move(gate_)]() mutable { gate.reset(); });
  TRY(mode_->write(output, schema_, done_));
  load.next_id = output.next_id();
  load.report = std::move(done_);
  load.report.counts = output.counts();

  const auto store_or_cache = [&](size_t step) -> Status {
    if (step == 0) {
      load.files = TRY(output.finish());
      return commit ? commit(load) : Status();
    }
    cache_ = mode_->prepare_cache();
    return {};
  };
  const Status stored = parallel_io(request_.plan ? 1 : 2, store_or_cache, 2);
  // A stop that comes after the commit costs only the cache.
  if (!load.report.system_time) TRY(Status(stored));
  return load;
}

void Batch::publish_cache(uint64_t owner, LoadReport& report) {
  const Status saved = cache_.and_then(
      [&](IndexCache* cache) { return cache != nullptr ? cache->publish(owner) : Status(); });
  if (!saved) report.warnings.push_back(saved.error());
}

}  // namespace varve::load
