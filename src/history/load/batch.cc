#include "history/load/batch.h"

#include <algorithm>

#include "config/config.h"
#include "history/load/admission.h"
#include "history/load/citations.h"
#include "history/load/layouts.h"

namespace varve::history {
namespace {

bool is_refusal(const Status& status) { return !status && status.error().kind == ErrorKind::Data; }

const Shape* last_shape(const Table& table) { return table.shape_at(kForever); }

KeyRange range_of(const Batch::Job& job) {
  return job.share != nullptr ? job.share->terms.range : KeyRange();
}

const Shape* agreed_shape(const Batch::Job& job) {
  const bool has_one = job.share != nullptr && !job.share->terms.shapes.empty();
  return has_one ? &job.share->terms.shapes.back() : nullptr;
}

}  // namespace

Batch::Batch(const Job& job, std::function<void(uint64_t)> progress)
    : workspace_(job.workspace),
      settings_(job.settings),
      table_(job.table),
      request_(job.request),
      plan_(job.plan),
      registry_(settings_, table_.shapes(), agreed_shape(job)),
      grammar_{settings_, read_options(settings_, last_shape(table_)), registry_, range_of(job)},
      files_(*workspace_.lake),
      reader_(grammar_, files_, job.share, std::move(progress)),
      current_(table_, grammar_.range),
      shape_(registry_.altered(request_.decisions.rebuild || table_.shapes().empty()
                                   ? Shape()
                                   : table_.shapes().back())) {}

Result<std::unique_ptr<Batch>> Batch::start(const Job& job, std::span<const LedgerEntry> ledger,
                                            std::function<void(uint64_t)> progress) {
  const auto& [workspace, settings, table, request, plan, share] = job;
  std::unique_ptr<Batch> batch(new Batch(job, std::move(progress)));
  TRY(batch->grammar_.prepare(table, ledger));
  batch->horizon_ = horizon_in(ledger);
  TRY(forget_withdrawn_columns(batch->shape_, table, ledger, plan.pending));
  const bool rebuild = request.decisions.rebuild;
  if (rebuild) batch->entries_.push_back({LedgerEntry::Reset});

  batch->files_.expect(plan.pending, rebuild || settings.meaning.mode == config::Mode::Snapshot);
  const ModeContext context{settings, table, plan, batch->reader_, batch->current_, rebuild, share};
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
    withdrawn_.insert(delivery.time);
    return note_decision(delivery, LedgerEntry::Withdraw);
  }
  const bool is_loaded = std::ranges::all_of(delivery.parts, &Part::loaded) && delivery.naming;
  if (is_loaded && request_.decisions.rebuild) return retake(delivery);
  const Status outcome = is_loaded ? Status() : take(delivery);
  if (outcome && delivery.accepted) return note_decision(delivery, LedgerEntry::Accept);
  if (!is_refusal(outcome)) return outcome;

  done_.refusals.push_back(refusal_of(delivery, outcome.error()));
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
  done_.erased += reading.erased;
  done_.files_with_erased.append_range(reading.files_with_erased);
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
  if (request_.decisions.rebuild || request_.plan || mode_->bytes() <= request_.batch_bytes)
    return false;
  // The shape already lacks the columns of all that is to be withdrawn.
  return std::ranges::count(plan_.pending, true, &Delivery::withdrawn) == std::ssize(withdrawn_);
}

// A table that is left with no rows still shows columns, though they bind no file.
Shape Batch::final_shape() {
  if (!shape_.columns.empty() || table_.shapes().empty()) return shape_;
  Shape empty = request_.decisions.rebuild ? declared_shape(settings_) : table_.shapes().back();
  empty.layouts.clear();
  if (!request_.decisions.rebuild) return empty;
  for (TableColumn& column : empty.columns) column = registry_.target(column.name).column;
  return empty;
}

Result<PreparedLoad> Batch::prepare(Instant system_time) {
  if (entries_.empty()) return PreparedLoad{.report = std::move(done_)};
  const bool rebuild = request_.decisions.rebuild;
  PreparedLoad load{system_time, system_now(), final_shape(), std::move(entries_)};
  // A belief that is written again may date from before a withdrawal took columns away.
  std::vector<Shape> written = {load.shape};
  if (!rebuild && !table_.shapes().empty()) written.push_back(table_.shapes().back());

  Citations citations(plan_, reader_, shape_);
  if (rebuild) withdrawn_.insert_range(plan_.withdrawn);
  TRY(citations.find_stale(table_, current_, withdrawn_));
  Output output(table_, reader_.file_names(), citations,
                {system_time, horizon_, stored_columns(written), request_.plan, grammar_.range});
  if (rebuild) output.amend(TRY(current_.withdraw({Content::Events}, nullptr)));
  TRY(mode_->write(output, shape_));
  load.files = TRY(output.finish());
  load.next_id = output.next_id();
  load.report = std::move(done_);
  load.report.counts = output.counts();
  return load;
}

void Batch::save_caches(uint64_t owner, LoadReport& report) {
  if (const Status saved = mode_->save_caches(owner); !saved)
    report.warnings.push_back(saved.error());
}

}  // namespace varve::history
