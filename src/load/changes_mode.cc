// In `changes` mode each record is an event, and a key's versions follow from all of its events in
// order.
#include <algorithm>

#include "base/parallel.h"
#include "load/citations.h"
#include "load/feed/merger.h"
#include "load/feed/replay.h"
#include "load/feed/ties.h"
#include "load/revision.h"

namespace varve::load {
namespace {

bool has_truncate(std::span<const Hash128> keys) {
  return std::ranges::contains(keys, kTruncateKey);
}

FileTest all_but(const FileSet& files) {
  return [&files](std::string_view file) { return !files.contains(file); };
}

class ChangesMode final : public PartwiseMode {
 public:
  explicit ChangesMode(const ModeContext& context)
      : PartwiseMode(context), cache_(context.index_cache()) {}

  [[nodiscard]] size_t bytes() const override { return arena_.bytes() + fresh_.bytes().size(); }

  Status write(LoadOutput& output, const table::SchemaVersion& schema,
               LoadReport& report) override {
    TRY(write_events(output));
    Replay request{.events = std::move(fresh_), .counts = all_but(replaced_)};
    request.from = context_.rebuild ? kBeginning : earliest(request.events);
    TRY(withdraw_events(output, request));
    report.restated = restated();
    request.all_keys =
        semantics().may_truncate() && (has_truncate(request.other_keys) ||
                                       std::ranges::any_of(request.events, &Event::truncates));

    revision_ = TRY(Revision::open(context_.table, context_.current, cache_, request.from));
    revision_.add_span({request.from, kForever});
    KeyIndex& index = revision_.index();
    for (const Slot slot : index.slots_of(request.other_keys)) revision_.reconsider(slot);
    for (Slot slot = 0; request.all_keys && slot < index.size(); ++slot) revision_.reconsider(slot);
    revision_.expect(request.events.size());
    report.warnings.append_range(TRY(replay(context_, schema, std::move(request), index, arena_,
                                            [&](Slot slot, Instant time, const ParsedRow* row) {
                                              revision_.record(slot, index.value(slot), time, row);
                                            })));
    const auto keys = context_.rebuild ? Revision::Keys::All : Revision::Keys::Recorded;
    return revision_.write(output, keys).transform([](const auto&) {});
  }

  Result<IndexCache*> prepare_cache() override {
    TRY(cache_.prepare(std::move(revision_.index())));
    return &cache_;
  }

 private:
  [[nodiscard]] const config::TableSemantics& semantics() const {
    return context_.settings.semantics;
  }

  // Tells whether an event of this time may need others that retention has dropped.
  [[nodiscard]] bool is_out_of_reach(Instant time) const {
    return time <= context_.horizon && semantics().looks_back() && !context_.rebuild;
  }

  Status check(const Delivery& delivery, ParsedDelivery& reading) override {
    const RecordTime time_of(reading.schema);
    offered_.resize(reading.parsed_rows.size());
    for_each_parsed(reading.parsed_rows, [&](size_t i, const ParsedRow& parsed_row) {
      offered_[i] = {parsed_row.key, time_of(parsed_row, delivery.time), delivery.time,
                     &parsed_row};
    });
    TRY(check_ties(context_, delivery, reading, offered_));
    if (is_out_of_reach(earliest(offered_)))
      reading.refusals.push_back(needs_the_dropped(context_, delivery, "its changes may build on"));
    return {};
  }

  void keep(const Delivery&, const ParsedDelivery&) override {
    if (context_.gate != nullptr && !offered_.empty())
      latest_ = std::max(latest_, std::ranges::max(offered_, {}, &Event::time).time);
    fresh_.append(offered_);
    offered_ = {};
  }

  Status restart_gate(const table::SchemaVersion& schema, const FileSet& left_out) override {
    // An amendment may have ended a row that its file still has as open.
    TRY(context_.gate->restart(
        schema, context_.current,
        {.files = context_.table.files({table::Content::Open}),
         .keep = [](const table::StoredRow& row) { return row.valid_to == kForever; }}));
    Replay request{.from = earliest(fresh_), .counts = all_but(left_out)};
    request.events.append(fresh_);
    left_out_from_ = kForever;
    TRY(Past(context_, scratch_).for_each_event(left_out, [&](Hash128 key, Instant time) {
      request.other_keys.push_back(key);
      left_out_from_ = std::min(left_out_from_, time);
    }));
    request.from = std::min(request.from, left_out_from_);
    if (request.from == kForever) return {};
    request.all_keys = has_truncate(request.other_keys) || has_truncate(keys_of(fresh_));
    return context_.gate->advance(schema,
                                  TRY(last_rows(context_, schema, std::move(request), scratch_)));
  }

  Result<std::vector<RowChange>> changes_by(const Delivery&, const ParsedDelivery& reading,
                                            const FileSet& stored,
                                            const FileSet& left_out) override {
    scratch_ = {};
    Replay request{.from = earliest(offered_), .counts = all_but(left_out)};
    request.events.append(offered_);
    TRY(Past(context_, scratch_).for_each_event(stored, [&](Hash128 key, Instant) {
      request.other_keys.push_back(key);
    }));
    request.all_keys = has_truncate(request.other_keys) || has_truncate(keys_of(offered_));
    if (!stored.empty() || request.all_keys || !supersedes_all_taken(reading.schema)) {
      KeyBag keys;
      keys.insert_range(keys_of(offered_));
      keys.insert_range(request.other_keys);
      for (const Event& event : fresh_) {
        if (request.all_keys || event.truncates() || keys.contains(event.key))
          request.events.push_back(event);
      }
      request.from = std::min(earliest(request.events), left_out_from_);
    }
    return last_rows(context_, reading.schema, std::move(request), scratch_);
  }

  // Tells whether each offered event comes after all that this load has taken, and needs none of
  // it.
  [[nodiscard]] bool supersedes_all_taken(const table::SchemaVersion& schema) const {
    const EventOrder order(schema, context_.reader.file_names());
    const Merger merger(schema);
    return std::ranges::all_of(offered_, [&](const Event& event) {
      return event.time > latest_ && !merger.needs_base(event.row()) &&
             !order.may_give_way(event.row());
    });
  }

  Status write_events(LoadOutput& output) const {
    const size_t count = writer_count(fresh_.size());
    return parallel_for(count, [&](size_t range) -> Status {
      LoadOutput::Writer writer(output, table::Content::Events);
      for (size_t i = fresh_.size() * range / count; i < fresh_.size() * (range + 1) / count; ++i) {
        writer.add(output.row_of(*fresh_[i].parsed_row, fresh_[i].time));
        TRY(writer.flush_if_full());
      }
      return writer.finish();
    });
  }

  // Adds to the request the keys that must be played again for that.
  Status withdraw_events(LoadOutput& output, Replay& request) {
    const auto play_again = [&](Hash128 key, Instant time) {
      if (context_.rebuild) return;
      request.other_keys.push_back(key);
      if (!is_out_of_reach(time)) request.from = std::min(request.from, time);
    };
    for (const Citations::Stale& belief : output.citations().stale())
      play_again(belief.key, belief.valid_from);
    if (replaced_.empty() && !context_.rebuild) return {};
    output.amend(TRY(context_.current.withdraw(
        {table::Content::Events},
        [&](const table::StoredRow& row) {
          return context_.rebuild || replaced_.contains(row.file);
        },
        [&](const table::StoredRow& row) {
          note_withdrawn(row);
          play_again(row.key, row.valid_from);
        })));
    return {};
  }

  IndexCache cache_;
  Buffer<Event> offered_;  // These are the events of the delivery that is being taken.
  Buffer<Event> fresh_;
  Revision revision_;

  // These three serve the gate.
  RowArena scratch_;
  Instant latest_ = kBeginning;       // No event in `fresh_` is later.
  Instant left_out_from_ = kForever;  // No stored event that the gate leaves out is earlier.
};

}  // namespace

std::unique_ptr<Mode> changes_mode(const ModeContext& context) {
  return std::make_unique<ChangesMode>(context);
}

}  // namespace varve::load
