#include "history/load/batch.h"

#include <fmt/format.h>

#include <algorithm>

#include "config/config.h"

namespace varve::history {
namespace {

bool is_refusal(const Status& status) { return !status && status.error().kind == ErrorKind::Data; }

const Shape* last_shape(const Table& table) { return table.shape_at(kForever); }

}  // namespace

Batch::Batch(const Workspace& workspace, const config::Table& settings, Table& table,
             const LoadRequest& request, std::function<void(uint64_t)> progress)
    : workspace_(workspace),
      settings_(settings),
      table_(table),
      request_(request),
      registry_(settings, table.shapes()),
      grammar_{settings, read_options(settings, last_shape(table)), registry_},
      files_(*workspace.lake),
      reader_(grammar_, files_, std::move(progress)),
      current_(table),
      shape_(starting_shape(settings, request.decisions.rebuild ? nullptr : last_shape(table))) {}

Result<std::unique_ptr<Batch>> Batch::start(const Workspace& workspace,
                                            const config::Table& settings, Table& table,
                                            const LoadRequest& request, const Plan& plan,
                                            std::span<const LedgerEntry> ledger,
                                            std::function<void(uint64_t)> progress) {
  std::unique_ptr<Batch> batch(new Batch(workspace, settings, table, request, std::move(progress)));
  batch->grammar_.rules = TRY(Rules::compile(settings));
  batch->grammar_.table_id = table.snapshot().metadata.id;
  batch->grammar_.erasures = TRY(erasures_in(ledger));
  for (const LedgerEntry& entry : ledger) {
    if (entry.kind == LedgerEntry::Horizon)
      batch->horizon_ = std::max(batch->horizon_, entry.valid_time);
  }
  const bool rebuild = request.decisions.rebuild;
  if (rebuild) batch->entries_.push_back({LedgerEntry::Reset});

  batch->files_.expect(plan.pending, rebuild || settings.meaning.mode == config::Mode::Snapshot);
  const ModeContext context{settings, table, plan, batch->reader_, batch->current_, rebuild};
  switch (settings.meaning.mode) {
    case config::Mode::Snapshot:
      batch->mode_ = TRY(snapshot_mode(context));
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
    TRY(mode_->withdraw(delivery));
    ++done_.withdrawn;
    return note_decision(delivery, LedgerEntry::Withdraw);
  }
  const bool is_loaded = std::ranges::all_of(delivery.parts, &Part::loaded) && delivery.naming;
  if (is_loaded && request_.decisions.rebuild) return retake(delivery);
  const Status outcome = is_loaded ? Status() : take(delivery);
  if (outcome && delivery.accepted) return note_decision(delivery, LedgerEntry::Accept);
  if (!is_refusal(outcome)) return outcome;

  Refusal refusal{.delivery = delivery.time, .error = outcome.error()};
  for (const Part& part : delivery.parts) refusal.files.push_back(part.file);
  done_.refusals.push_back(std::move(refusal));
  return request_.decisions.rebuild && !delivery.before.empty() ? retake(delivery) : Status();
}

Status Batch::take(const Delivery& delivery) {
  Delivery read_whole;
  if (request_.decisions.rebuild) {
    read_whole = delivery;
    for (Part& part : read_whole.parts) part.loaded = false;
  }
  Reading reading = TRY(mode_->take(request_.decisions.rebuild ? read_whole : delivery, shape_));
  shape_ = std::move(reading.shape);
  grammar_.options = read_options(settings_, &shape_);
  ++done_.deliveries;
  done_.corrections += delivery.replaced().empty() ? 0 : 1;
  done_.skipped += reading.skipped;
  done_.faults += reading.faults;
  for (LedgerEntry& entry : reading.entries) {
    if (entry.kind == LedgerEntry::Load) done_.files.push_back(entry.file);
    entries_.push_back(std::move(entry));
  }
  return {};
}

// A rebuild must not lose a day: it reads again what was loaded, or else does nothing at all.
Status Batch::retake(const Delivery& delivery) {
  Status outcome = take({.time = delivery.time, .parts = delivery.before, .accepted = true});
  if (is_refusal(outcome)) outcome.error().message += "; nothing was rebuilt";
  return outcome;
}

Status Batch::note_decision(const Delivery& delivery, LedgerEntry::Kind kind) {
  for (const Part& part : delivery.parts) {
    LedgerEntry entry{kind, 0, delivery.time, part.file, part.size, part.stamp, part.checksum};
    const auto just_read = std::ranges::find(entries_, part.file, &LedgerEntry::file);
    if (entry.checksum.empty()) {
      entry.checksum = just_read != entries_.end()
                           ? just_read->checksum
                           : TRY(store::checksum_of(*TRY(workspace_.lake->open(part.file))));
    }
    entries_.push_back(std::move(entry));
  }
  return {};
}

bool Batch::is_full() const {
  return !request_.decisions.rebuild && !request_.plan && mode_->bytes() > request_.batch_bytes;
}

CommitDetail Batch::describe(const Counts& counts) const {
  const auto has = [&](LedgerEntry::Kind kind) {
    return std::ranges::contains(entries_, kind, &LedgerEntry::kind);
  };
  return {.operation = has(LedgerEntry::Reset)      ? "rebuild"
                       : has(LedgerEntry::Withdraw) ? "withdraw"
                       : has(LedgerEntry::Accept)   ? "accept"
                                                    : "load",
          .run = request_.run,
          .user = request_.user.empty() ? current_user() : request_.user,
          .reason = request_.reason,
          .replayed = request_.replayed,
          .inserted = counts.inserted,
          .updated = counts.updated,
          .deleted = counts.deleted,
          .options = settings_.load_options()};
}

Status Batch::commit() {
  if (entries_.empty()) return {};
  const Instant started = system_now(), system_time = table_.next_system_time(workspace_.clock());
  if (shape_.columns.empty() && !table_.shapes().empty()) {
    // A rebuild that found no rows: the table keeps the columns that its settings name.
    for (const Column& column : declared_shape(settings_).columns) {
      shape_.columns.push_back(registry_.target(column.name).column);
    }
  }
  std::vector<Shape> shapes = table_.shapes();
  const bool reshaped = shapes.empty()
                            ? !shape_.columns.empty()
                            : shapes_to_json({&shape_, 1}) != shapes_to_json({&shapes.back(), 1});
  if (reshaped) shapes.emplace_back(shape_).since = system_time;

  Output output(table_, reader_.file_names(),
                {system_time, horizon_, stored_columns({&shape_, 1}), request_.plan});
  if (request_.decisions.rebuild) output.amend(TRY(current_.withdraw({Content::Events}, nullptr)));
  TRY(mode_->write(output, shape_));
  done_.counts = output.counts();
  const CommitDetail detail = describe(done_.counts);
  entries_.insert(entries_.begin(), {.kind = LedgerEntry::Commit, .detail = detail.to_json()});
  delta::Change change = TRY(output.finish(std::move(entries_)));
  if (request_.plan) return {};

  change.operation = detail.operation;
  const delta::Metadata& metadata = table_.snapshot().metadata;
  if (table_.snapshot().version < 0) {
    change.metadata = table_metadata(random_uuid(), system_time, shapes);
  } else if (reshaped) {
    change.metadata = table_metadata(metadata.id, metadata.created, shapes);
  }
  Status committed = table_.commit(change, started);
  if (!committed && committed.error().kind == ErrorKind::Conflict) {
    // The winner may have been an erasure, whose entity these files can hold.
    for (const delta::DataFile& file : change.added)
      TRY(table_.store().remove(table_.key(file.path)));
  }
  TRY(std::move(committed));
  done_.system_time = system_time;
  if (const Status saved = mode_->save_caches(); !saved) done_.warnings.push_back(saved.error());
  return {};
}

void Batch::report_to(LoadReport& report) const {
  LoadReport earlier = std::exchange(report, done_);
  report.follow(earlier);
  report.table = std::move(earlier.table);
  report.notices = std::move(earlier.notices);
  report.refusals.insert_range(report.refusals.begin(), earlier.refusals);
  report.warnings.insert_range(report.warnings.begin(), earlier.warnings);
}

}  // namespace varve::history
