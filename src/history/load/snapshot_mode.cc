// `snapshot`: a delivery is the whole table, so it is compared with the one before.
#include <algorithm>

#include "base/parallel.h"
#include "history/load/guard.h"
#include "history/load/mode.h"
#include "history/load/revision.h"

namespace varve::history {
namespace {

using Parts = DeliveryReader::Parts;

class SnapshotMode final : public Mode {
 public:
  SnapshotMode(const ModeContext& context, IndexCache cache, Revision revision)
      : context_(context), cache_(std::move(cache)), revision_(std::move(revision)) {
    if (!context.rebuild) return;
    revision_.rewind(kBeginning);
    revision_.speak_for(span_ = {kBeginning, kForever});
  }

  Result<Reading> take(const Delivery& delivery, const Shape& shape) override {
    if (delivery.time > span_.to) revision_.rewind(delivery.time);
    Comparison compared;
    Reading reading = TRY(context_.reader.read(
        delivery, shape, Parts::Changed, &revision_.index(),
        [&](Reading& whole) { return compare(delivery, whole, compared = {}); }));
    const Tally tally{compared.rows_before, reading.hits + reading.drafts.size() + reading.erased,
                      compared.gone.size()};
    if (context_.share != nullptr) {
      context_.share->findings.tallies[delivery.time] = tally;
    } else {
      TRY(guard(context_.settings, delivery, tally));
    }
    extend_span(delivery.time);
    apply(delivery.time, reading, compared);
    return reading;
  }

  Status withdraw(const Delivery& delivery) override {
    if (delivery.time > span_.to) revision_.rewind(delivery.time);
    extend_span(delivery.time);
    return {};
  }

  [[nodiscard]] size_t bytes() const override { return arena_.bytes(); }

  Status write(Output& output, const Shape&) override {
    TRY(revision_.write(output, Revision::Keys::All));
    arena_ = {};
    return {};
  }

  Status save_caches(uint64_t owner) override {
    return cache_.write(std::move(revision_.index()), owner);
  }

 private:
  struct Comparison {
    Buffer<Slot> slots;  // Of each draft.
    Buffer<Slot> gone;
    size_t rows_before = 0;
  };

  // Refuses a repeated key. The message names both records, so it needs any that the index passed
  // over.
  Result<ReadOutcome> compare(const Delivery& delivery, Reading& reading, Comparison& result) {
    KeyIndex& index = revision_.index();
    Bits unseen = reading.unseen ? *std::move(reading.unseen) : index.rows(), seen = index.rows();
    result.rows_before = seen.count();
    seen.erase_all(unseen);
    if (seen.count() != reading.hits) return ReadOutcome::NeedsEveryRecord;

    Buffer<Hash128> keys(reading.drafts.size());
    parallel_ranges(keys.size(), [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) keys[i] = reading.drafts[i]->key;
    });
    result.slots = index.slots_of(keys);
    seen.grow(index.size());
    unseen.grow(index.size());
    for (size_t i = 0; i < keys.size(); ++i) {
      if (seen.insert(result.slots[i])) continue;
      const size_t first = std::ranges::find(keys, keys[i]) - keys.begin();
      if (first == i) return ReadOutcome::NeedsEveryRecord;
      return fail(context_.reader.clash(delivery, reading.shape, *reading.drafts[first],
                                        *reading.drafts[i], repeated_key()));
    }
    unseen.erase_all(seen);
    unseen.for_each([&](size_t slot) { result.gone.push_back(static_cast<Slot>(slot)); });
    return ReadOutcome::Stands;
  }

  // A delivery speaks for the time up to the next that the history holds.
  void extend_span(Instant time) {
    if (context_.rebuild) return;
    const auto next = std::ranges::upper_bound(context_.plan.loaded, time);
    if (time > span_.to) span_.from = time;
    span_.to = next == context_.plan.loaded.end() ? kForever : *next;
    revision_.speak_for(span_);
  }

  void apply(Instant time, Reading& reading, const Comparison& compared) {
    KeyIndex& index = revision_.index();
    Buffer<uint8_t> is_news(compared.slots.size());
    parallel_ranges(is_news.size(), [&](size_t begin, size_t end) {
      for (size_t i = begin; i < end; ++i) {
        const Slot slot = compared.slots[i];
        is_news[i] = !index.has_row(slot) || index.value(slot) != reading.drafts[i]->value_hash;
      }
    });
    const Bits news(is_news);
    // Records can all be spelled anew and say nothing new; then their drafts need not be kept.
    const bool keep_all = news.count() > is_news.size() / 2 && reading.arena.bytes() > (512 << 10);
    revision_.expect(news.count() + compared.gone.size());
    news.for_each([&](size_t i) {
      const Draft* draft = reading.drafts[i];
      revision_.record(compared.slots[i], time,
                       keep_all ? draft : arena_.add(*draft, draft->row()));
    });
    for (const Slot slot : compared.gone) {
      revision_.record(slot, time, nullptr);
      index.clear_row(slot);
    }
    index.learn(compared.slots, reading.drafts);
    index.conventions = reading.conventions;
    if (keep_all) arena_.adopt(std::move(reading.arena));
  }

  ModeContext context_;
  IndexCache cache_;
  Revision revision_;
  DraftArena arena_;
  Span span_{kBeginning, kBeginning};  // The index is at its end.
};

}  // namespace

Result<std::unique_ptr<Mode>> snapshot_mode(const ModeContext& context) {
  const Instant from = context.rebuild ? kBeginning : context.plan.pending.front().time;
  IndexCache cache = context.index_cache();
  Revision revision = TRY(Revision::open(context.table, context.current, cache, from));
  return std::make_unique<SnapshotMode>(context, std::move(cache), std::move(revision));
}

}  // namespace varve::history
