// `changes`: each record is an event, and a key's versions follow from all of its events in order.
#include <algorithm>
#include <unordered_set>

#include "base/origin.h"
#include "base/parallel.h"
#include "history/load/citations.h"
#include "history/load/mode.h"
#include "history/load/revision.h"

namespace varve::history {
namespace {

using KeySet = std::unordered_set<Hash128, Hash128::Hasher>;
using FileSet = std::unordered_set<std::string_view>;

struct Event {
  Hash128 key;
  Instant time;
  Instant delivery;
  const Draft* draft;
};

// Puts each key's events in the order that they take effect.
class EventOrder {
 public:
  EventOrder(const Shape& shape, const std::deque<std::string>& file_names)
      : sequence_(shape.meaning.sequence.empty() ? nullptr : shape.find(shape.meaning.sequence)),
        origin_time_(shape.find(origin::kTime)),
        origin_op_(shape.find(origin::kOp)),
        file_names_(file_names) {}

  // Such events land in their stream's order, so a tie goes to the later one.
  [[nodiscard]] bool is_streamed(const Event& event) const {
    return origin_time_ != nullptr && find_cell(event.draft->row(), origin_time_->id);
  }

  // Zero if nothing that the user set tells them apart.
  [[nodiscard]] int compare(const Event& a, const Event& b) const {
    if (a.key != b.key) return a.key < b.key ? -1 : 1;
    if (a.time != b.time) return a.time < b.time ? -1 : 1;
    if (sequence_ != nullptr) {
      if (const int order = compare_sequences(a, b); order != 0) return order;
    }
    if (is_scanned(a) != is_scanned(b)) return is_scanned(a) ? -1 : 1;
    return a.delivery == b.delivery ? 0 : a.delivery < b.delivery ? -1 : 1;
  }

  bool operator()(const Event& a, const Event& b) const {
    if (const int order = compare(a, b); order != 0) return order < 0;
    if (is_streamed(a) != is_streamed(b)) return is_streamed(b);
    return std::tie(file_names_[a.draft->file], a.draft->record) <
           std::tie(file_names_[b.draft->file], b.draft->record);
  }

 private:
  [[nodiscard]] int compare_sequences(const Event& a, const Event& b) const {
    const auto cell = [&](const Event& event, FixedCell& room) {
      return sequence_->from_stored(*sequence_->find_in(event.draft->row()), room);
    };
    FixedCell rooms[2];
    return compare_cells(sequence_->type, cell(a, rooms[0]), cell(b, rooms[1]));
  }

  [[nodiscard]] bool is_scanned(const Event& event) const {
    return origin_op_ != nullptr && find_cell(event.draft->row(), origin_op_->id) == origin::kScan;
  }

  const TableColumn* sequence_;
  const Column* origin_time_;
  const Column* origin_op_;
  const std::deque<std::string>& file_names_;
};

class ChangesMode final : public PartwiseMode {
 public:
  explicit ChangesMode(const ModeContext& context)
      : PartwiseMode(context), cache_(context.index_cache()) {}

  [[nodiscard]] size_t bytes() const override { return arena_.bytes() + fresh_.bytes().size(); }

  Status write(Output& output, const Shape& shape) override {
    TRY(write_events(output));
    Buffer<Event> events = std::move(fresh_);
    Buffer<Hash128> unsaid;  // The keys of withdrawn events.
    Instant from = context_.rebuild ? kBeginning : earliest(events);
    const FileSet replaced(replaced_.begin(), replaced_.end());
    if (!context_.rebuild) {
      TRY(withdraw_events(replaced, output, unsaid, from));
      for (const Citations::Stale& belief : output.citations().stale()) {
        unsaid.push_back(belief.key);
        from = std::min(from, belief.valid_from);
      }
      TRY(add_stored(events, unsaid, from,
                     [&](std::string_view file) { return !replaced.contains(file); }));
    }

    revision_ = TRY(Revision::open(context_.table, context_.current, cache_, from));
    revision_.speak_for({from, kForever});
    for (const Slot slot : revision_.index().slots_of(unsaid)) revision_.reconsider(slot);
    record(events, shape);
    return revision_.write(output,
                           context_.rebuild ? Revision::Keys::All : Revision::Keys::Recorded);
  }

  Status save_caches(uint64_t owner) override {
    return cache_.write(std::move(revision_.index()), owner);
  }

 private:
  Status take_drafts(const Delivery& delivery, const Reading& reading) override {
    const RecordTime time_of(reading.shape);
    Buffer<Event> events;
    for (const Draft* draft : reading.drafts) {
      events.push_back({draft->key, time_of(*draft, delivery.time), delivery.time, draft});
    }
    TRY(check_ties(delivery, reading.shape, events));
    fresh_.append(events);
    return {};
  }

  static Instant earliest(std::span<const Event> events) {
    return events.empty() ? kForever : std::ranges::min(events, {}, &Event::time).time;
  }

  // Adds the stored events, from `from` on, of the keys in `events` and `other_keys`.
  Status add_stored(Buffer<Event>& events, std::span<const Hash128> other_keys, Instant from,
                    const std::function<bool(std::string_view file)>& counts) {
    // Most loads come after every stored event, and then the keys are never asked for.
    KeySet keys;
    std::once_flag gathered;
    const auto gather = [&] {
      keys.insert(other_keys.begin(), other_keys.end());
      for (const Event& event : events) keys.insert(event.key);
    };
    Scan scan{context_.table.files({Content::Events}), from, Scan::NarrowAndFile};
    scan.whole_rows = true;
    scan.keep = [&](const StoredRow& row) {
      if (row.valid_from < from) return false;
      std::call_once(gathered, gather);
      return keys.contains(row.key) && counts(row.file);
    };
    scan.take = [&](std::span<const StoredRow> rows) -> Status {
      for (const StoredRow& row : rows) {
        const Draft header{.key = row.key,
                           .value_hash = row.value_hash,
                           .record = static_cast<uint64_t>(row.record),
                           .file = context_.reader.file_number(row.file),
                           .deleted = row.deleted};
        const Instant delivery =
            delivery_time(context_.settings.meaning, TRY(lake::FileName::parse(row.file)));
        events.push_back({row.key, row.valid_from, delivery, arena_.add(header, row.values)});
      }
      return {};
    };
    return context_.current.scan(std::move(scan));
  }

  // Only events of one delivery can tie, so its new parts are held against those already loaded.
  Status check_ties(const Delivery& delivery, const Shape& shape, std::span<const Event> fresh) {
    const EventOrder order(shape, context_.reader.file_names());
    if (std::ranges::all_of(fresh, [&](const Event& event) { return order.is_streamed(event); }))
      return {};
    Buffer<Event> events;
    events.append(fresh);
    FileSet kept;
    for (const Part& part : delivery.parts) {
      if (part.loaded && !context_.rebuild) kept.insert(part.file);
    }
    if (!kept.empty()) {
      TRY(add_stored(events, {}, earliest(fresh),
                     [&](std::string_view file) { return kept.contains(file); }));
    }
    std::ranges::sort(events, order);
    const bool has_time = !shape.meaning.time.empty();
    for (size_t i = 1; i < events.size(); ++i) {
      if (order.compare(events[i - 1], events[i]) != 0) continue;
      if (order.is_streamed(events[i - 1]) || order.is_streamed(events[i])) continue;
      const Draft &a = *events[i - 1].draft, &b = *events[i].draft;
      if (has_time && a.value_hash == b.value_hash && a.deleted == b.deleted) continue;
      const Error tie = data_error("tied-changes", ", with other values at the same time",
                                   "name a column that orders them with sequence = \"column\", or "
                                   "deliver a new version");
      return fail(context_.reader.clash(delivery, shape, a, b, has_time ? tie : repeated_key()));
    }
    return {};
  }

  Status write_events(Output& output) const {
    const size_t count = writer_count(fresh_.size());
    return parallel_for(count, [&](size_t range) -> Status {
      Output::Writer writer(output, Content::Events);
      for (size_t i = fresh_.size() * range / count; i < fresh_.size() * (range + 1) / count; ++i) {
        writer.add(output.row_of(*fresh_[i].draft, fresh_[i].time));
        TRY(writer.flush_if_full());
      }
      return writer.finish();
    });
  }

  Status withdraw_events(const FileSet& files, Output& output, Buffer<Hash128>& keys,
                         Instant& from) const {
    if (files.empty()) return {};
    return context_.current.scan(
        {.files = context_.table.files({Content::Events}),
         .keep_needs = Scan::NarrowAndFile,
         .keep = [&](const StoredRow& row) { return files.contains(row.file); },
         .take =
             [&](std::span<const StoredRow> rows) {
               std::vector<Amendment> amendments;
               for (const StoredRow& row : rows) {
                 amendments.push_back({row.id});
                 keys.push_back(row.key);
                 from = std::min(from, row.valid_from);
               }
               output.amend(amendments);
               return Status();
             }});
  }

  void record(Buffer<Event>& events, const Shape& shape) {
    // Slots are taken before sorting, so that rows are stored in the order that they came.
    Buffer<Hash128> keys;
    for (const Event& event : events) keys.push_back(event.key);
    const Buffer<Slot> slots = revision_.index().slots_of(keys);
    for (size_t i = 0; i < events.size(); ++i) events[i].key = {0, slots[i]};
    std::ranges::sort(events, EventOrder(shape, context_.reader.file_names()));
    for (const Event& event : events) {
      revision_.record(static_cast<Slot>(event.key.low), event.time,
                       event.draft->deleted ? nullptr : event.draft);
    }
  }

  IndexCache cache_;
  Buffer<Event> fresh_;
  Revision revision_;
};

}  // namespace

std::unique_ptr<Mode> changes_mode(const ModeContext& context) {
  return std::make_unique<ChangesMode>(context);
}

}  // namespace varve::history
