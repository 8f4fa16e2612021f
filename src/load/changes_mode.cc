// In `changes` mode each record is an event, and a key's versions follow from all of its events in
// order.
#include <algorithm>
#include <numeric>
#include <unordered_set>

#include "base/origin.h"
#include "base/parallel.h"
#include "load/citations.h"
#include "load/key_set.h"
#include "load/mode.h"
#include "load/revision.h"

namespace varve::load {
namespace {

using FileSet = std::unordered_set<std::string_view>;

struct Event {
  Hash128 key;
  Instant time;
  Instant delivery;
  const ParsedRow* parsed_row;
  bool deletes = parsed_row->deleted;  // It is kept here so that ordering touches no row.
};

Buffer<Hash128> keys_of(std::span<const Event> events) {
  Buffer<Hash128> keys(events.size());
  parallel_ranges(keys.size(), [&](size_t begin, size_t end) {
    for (size_t i = begin; i < end; ++i) keys[i] = events[i].key;
  });
  return keys;
}

// Puts each key's events in the order that they take effect.
class EventOrder {
 public:
  EventOrder(const table::SchemaVersion& schema, const std::deque<std::string>& file_names)
      : sequence_(schema.semantics.sequence.empty() ? nullptr
                                                    : schema.find(schema.semantics.sequence)),
        origin_time_(schema.find(origin::kTime)),
        origin_op_(schema.find(origin::kOp)),
        file_names_(file_names) {}

  // Events from a stream land in the stream's order, so a tie goes to the later one.
  [[nodiscard]] bool is_streamed(const Event& event) const {
    return origin_time_ != nullptr && find_cell(event.parsed_row->row(), origin_time_->id);
  }

  // Returns zero if nothing that the user set tells the events apart.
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
    return is_first_in_files(a, b);
  }

  [[nodiscard]] bool is_first_in_files(const Event& a, const Event& b) const {
    return std::tie(file_names_[a.parsed_row->file], a.parsed_row->record) <
           std::tie(file_names_[b.parsed_row->file], b.parsed_row->record);
  }

  // Returns the events' positions, by `numbers` and then in order. The events of one key must have
  // a number of their own, below `bound`. Counting leaves only each key's few to be compared.
  [[nodiscard]] Buffer<uint32_t> sorted(std::span<const Event> events,
                                        std::span<const uint32_t> numbers, size_t bound) const {
    Buffer<uint32_t> ends, positions(events.size());
    ends.assign(bound, 0);
    for (const uint32_t number : numbers) ++ends[number];
    std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), 0U);
    for (uint32_t i = 0; i < events.size(); ++i) positions[ends[numbers[i]]++] = i;
    const auto is_before = [&](uint32_t a, uint32_t b) { return (*this)(events[a], events[b]); };
    parallel_ranges(bound, [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i)
        std::sort(&positions[i == 0 ? 0 : ends[i - 1]], &positions[ends[i]], is_before);
    });
    return positions;
  }

 private:
  [[nodiscard]] int compare_sequences(const Event& a, const Event& b) const {
    const auto cell = [&](const Event& event, FixedCell& room) {
      return sequence_->from_stored(*sequence_->find_in(event.parsed_row->row()), room);
    };
    FixedCell rooms[2];
    return compare_cells(sequence_->type, cell(a, rooms[0]), cell(b, rooms[1]));
  }

  [[nodiscard]] bool is_scanned(const Event& event) const {
    return origin_op_ != nullptr &&
           find_cell(event.parsed_row->row(), origin_op_->id) == origin::kScan;
  }

  const table::TableColumn* sequence_;
  const Column* origin_time_;
  const Column* origin_op_;
  const std::deque<std::string>& file_names_;
};

class ChangesMode final : public PartwiseMode {
 public:
  explicit ChangesMode(const ModeContext& context)
      : PartwiseMode(context), cache_(context.index_cache()) {}

  [[nodiscard]] size_t bytes() const override { return arena_.bytes() + fresh_.bytes().size(); }

  Status write(LoadOutput& output, const table::SchemaVersion& schema) override {
    TRY(write_events(output));
    Buffer<Event> events = std::move(fresh_);
    Buffer<Hash128> unsaid;  // These are the keys of withdrawn events.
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
    revision_.add_span({from, kForever});
    for (const Slot slot : revision_.index().slots_of(unsaid)) revision_.reconsider(slot);
    record(events, schema);
    return revision_.write(output,
                           context_.rebuild ? Revision::Keys::All : Revision::Keys::Recorded);
  }

  Result<IndexCache*> prepare_cache() override {
    TRY(cache_.prepare(std::move(revision_.index())));
    return &cache_;
  }

 private:
  Status take_parsed_rows(const Delivery& delivery, const ParsedDelivery& reading) override {
    const RecordTime time_of(reading.schema);
    Buffer<Event> events(reading.parsed_rows.size());
    for_each_parsed(reading.parsed_rows, [&](size_t i, const ParsedRow& parsed_row) {
      events[i] = {parsed_row.key, time_of(parsed_row, delivery.time), delivery.time, &parsed_row};
    });
    TRY(check_ties(delivery, reading.schema, events));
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
    std::unordered_set<Hash128, Hash128::Hasher> keys;
    std::once_flag gathered;
    const auto gather = [&] {
      keys.insert(other_keys.begin(), other_keys.end());
      for (const Event& event : events) keys.insert(event.key);
    };
    table::Scan scan{context_.table.files({table::Content::Events}), from,
                     table::Scan::NarrowAndFile};
    scan.whole_rows = true;
    scan.keep = [&](const table::StoredRow& row) {
      if (row.valid_from < from) return false;
      std::call_once(gathered, gather);
      return keys.contains(row.key) && counts(row.file);
    };
    scan.take = [&](std::span<const table::StoredRow> rows) -> Status {
      for (const table::StoredRow& row : rows) {
        const ParsedRow header{.key = row.key,
                               .value_hash = row.value_hash,
                               .record = static_cast<uint64_t>(row.record),
                               .file = context_.reader.file_number(row.file),
                               .deleted = row.deleted};
        const Instant delivery =
            delivery_time(context_.settings.semantics, TRY(lake::FileName::parse(row.file)));
        events.push_back({row.key, row.valid_from, delivery, arena_.add(header, row.values)});
      }
      return {};
    };
    return context_.current.scan(std::move(scan));
  }

  // Only events of one delivery can tie, so its new parts are compared with those already loaded.
  Status check_ties(const Delivery& delivery, const table::SchemaVersion& schema,
                    std::span<const Event> fresh) {
    const EventOrder order(schema, context_.reader.file_names());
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
    const Buffer<Hash128> keys = keys_of(events);
    const KeySet distinct(keys);
    if (!distinct.has_repeats()) return {};
    Buffer<uint32_t> firsts(keys.size());
    parallel_ranges(keys.size(), [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) firsts[i] = distinct.find(keys[i]);
    });
    const Buffer<uint32_t> sorted = order.sorted(events, firsts, keys.size());

    // Of several ties, the message names the one that comes first in the files.
    const bool has_time = !schema.semantics.time.empty();
    std::optional<std::pair<const Event*, const Event*>> first_tie;
    for (size_t i = 1; i < sorted.size(); ++i) {
      const Event &earlier = events[sorted[i - 1]], &later = events[sorted[i]];
      if (order.compare(earlier, later) != 0) continue;
      if (order.is_streamed(earlier) || order.is_streamed(later)) continue;
      const ParsedRow &a = *earlier.parsed_row, &b = *later.parsed_row;
      if (has_time && a.value_hash == b.value_hash && a.deleted == b.deleted) continue;
      if (!first_tie || order.is_first_in_files(later, *first_tie->second))
        first_tie = {&earlier, &later};
    }
    if (!first_tie) return {};
    const Error tie = data_error("tied-changes", ", with other values at the same time",
                                 "name a column that orders them with sequence = \"column\", or "
                                 "deliver a new version");
    return fail(context_.reader.clash(delivery, schema, *first_tie->first->parsed_row,
                                      *first_tie->second->parsed_row,
                                      has_time ? tie : repeated_key()));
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

  Status withdraw_events(const FileSet& files, LoadOutput& output, Buffer<Hash128>& keys,
                         Instant& from) const {
    if (files.empty()) return {};
    return context_.current.scan(
        {.files = context_.table.files({table::Content::Events}),
         .keep_needs = table::Scan::NarrowAndFile,
         .keep = [&](const table::StoredRow& row) { return files.contains(row.file); },
         .take =
             [&](std::span<const table::StoredRow> rows) {
               std::vector<Amendment> amendments;
               for (const table::StoredRow& row : rows) {
                 amendments.push_back({row.id});
                 keys.push_back(row.key);
                 from = std::min(from, row.valid_from);
               }
               output.amend(amendments);
               return Status();
             }});
  }

  void record(std::span<const Event> events, const table::SchemaVersion& schema) {
    const Buffer<Slot> slots = revision_.index().slots_of(keys_of(events));
    const EventOrder order(schema, context_.reader.file_names());
    revision_.expect(events.size());
    for (const uint32_t i : order.sorted(events, slots, revision_.index().size()))
      revision_.record(slots[i], revision_.index().value(slots[i]), events[i].time,
                       events[i].deletes ? nullptr : events[i].parsed_row);
  }

  IndexCache cache_;
  Buffer<Event> fresh_;
  Revision revision_;
};

}  // namespace

std::unique_ptr<Mode> changes_mode(const ModeContext& context) {
  return std::make_unique<ChangesMode>(context);
}

}  // namespace varve::load
