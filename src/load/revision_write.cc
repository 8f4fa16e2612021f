// Revision::write, which compares each key's new timeline with its old one.
#include <algorithm>
#include <mutex>
#include <numeric>

#include "base/bits.h"
#include "base/parallel.h"
#include "load/citations.h"
#include "load/revision.h"

namespace varve::load {
namespace {

using Belief = Revision::Belief;
using Step = Revision::Step;

constexpr Slot kEnd = ~Slot{0};
constexpr size_t kAhead = 12;

// A new belief with the values of a stored one: its period grew, moved or was split.
struct Copy {
  Slot slot;
  Version version;
};

// Returns the positions of the items whose slots are in [from, to), in order of slot and otherwise
// as they came.
template <class Item>
Buffer<uint32_t> order_by_slot(const Buffer<Item>& items, Slot from, Slot to) {
  const auto for_each_position = [&](const auto& visit) {
    for (uint32_t i = 0; i < items.size(); ++i) {
      if (items[i].slot >= from && items[i].slot < to) visit(i);
    }
  };
  Buffer<uint32_t> order;
  // Counting is quicker than comparing once a fair share of the slots have items.
  if (items.size() < (to - from) / 32) {
    for_each_position([&](uint32_t i) { order.push_back(i); });
    std::ranges::stable_sort(order, {}, [&](uint32_t i) { return items[i].slot; });
    return order;
  }
  Buffer<uint32_t> starts;
  starts.assign(to - from + 1, 0);
  for_each_position([&](uint32_t i) { ++starts[items[i].slot - from]; });
  std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), 0U);
  order.resize(starts[to - from]);
  for_each_position([&](uint32_t i) { order[starts[items[i].slot - from]++] = i; });
  return order;
}

// Gives out the items of a range of slots, in order of slot.
template <class Item>
class Queue {
 public:
  Queue(const Buffer<Item>& items, Slot from, Slot to)
      : items_(items), order_(order_by_slot(items, from, to)) {}

  [[nodiscard]] Slot next_slot() const { return has(0) ? peek(0).slot : kEnd; }
  [[nodiscard]] bool has(size_t ahead) const { return next_ + ahead < order_.size(); }
  [[nodiscard]] const Item& peek(size_t ahead) const { return items_[order_[next_ + ahead]]; }
  const Item& take() {
    if (has(2 * kAhead)) __builtin_prefetch(&peek(2 * kAhead));
    return items_[order_[next_++]];
  }

 private:
  const Buffer<Item>& items_;
  Buffer<uint32_t> order_;
  size_t next_ = 0;
};

// Returns the first slots of `count` ranges with about as much work each, and then the end of the
// last.
std::vector<Slot> even_ranges(std::span<const Belief> beliefs, std::span<const Step> steps,
                              size_t count, size_t slots) {
  std::vector<Slot> sample, starts = {0};
  for (size_t i = 0; i < beliefs.size(); i += 256) sample.push_back(beliefs[i].slot);
  for (size_t i = 0; i < steps.size(); i += 64) sample.push_back(steps[i].slot);
  std::ranges::sort(sample);
  for (size_t i = 1; i < count; ++i) starts.push_back(sample[sample.size() * i / count]);
  starts.push_back(static_cast<Slot>(slots));
  return starts;
}

// Writes new beliefs, keeping open ones apart from ended ones, and tells the index of the open
// ones.
class BeliefWriter {
 public:
  BeliefWriter(LoadOutput& output, KeyIndex& index)
      : index_(index), open_(output, table::Content::Open), ended_(output, table::Content::Ended) {}

  void add(Slot slot, const table::StoredRow& row) {
    if (row.valid_to == kForever) {
      index_.set_belief(slot, open_.add(row));
    } else {
      ended_.add(row);
    }
  }

  [[nodiscard]] bool is_full() const { return open_.is_full() || ended_.is_full(); }

  Status finish() { return for_both(&LoadOutput::Writer::finish); }

  Status for_both(Status (LoadOutput::Writer::*action)()) {
    TRY((open_.*action)());
    return (ended_.*action)();
  }

 private:
  KeyIndex& index_;
  LoadOutput::Writer open_, ended_;
};

// Works through the keys of one range of slots.
class Reviser {
 public:
  Reviser(LoadOutput& output, KeyIndex& index, std::span<const Span> spans,
          const Revision::LongerSpans& longer_spans, std::span<const Instant> watched)
      : output_(output),
        index_(index),
        spans_(spans),
        usual_spans_(spans),
        longer_spans_(longer_spans),
        unchanged_(watched.begin(), watched.end()),
        writer_(output, index) {}

  Status run(Queue<Belief> beliefs, Queue<Step> steps, Revision::Keys keys) {
    for (Slot slot = 0; (slot = std::min(beliefs.next_slot(), steps.next_slot())) != kEnd;) {
      const bool is_recorded = steps.next_slot() == slot;
      believed_.clear();
      transitions_.clear();
      while (beliefs.next_slot() == slot) believed_.push_back(beliefs.take().version);
      while (steps.next_slot() == slot) {
        if (steps.has(kAhead)) prefetch(steps.peek(kAhead).parsed_row);
        const auto& [_, at, parsed_row] = steps.take();
        if (at != kForever)
          transitions_.push_back(
              {at, parsed_row != nullptr ? parsed_row->value_hash : 0, parsed_row});
      }
      if (!longer_spans_.empty()) choose_spans(slot);
      // After a late day, most keys that have changed since come here, though that day says nothing
      // new of them.
      if (!is_recorded && (keys == Revision::Keys::Recorded ||
                           (!changes_within(believed_, spans_) && !cites_withdrawn()))) {
        leave_as_believed(slot);
        continue;
      }
      if (only_follows_on()) {
        follow_on(slot);
      } else {
        if (believed_.size() > 1) std::ranges::sort(believed_, {}, &Version::from);
        retime(believed_, transitions_, spans_, versions_);
        if (keys == Revision::Keys::Recorded) keep_start_before_horizon();
        revise(slot);
      }
      if (writer_.is_full()) TRY(writer_.for_both(&LoadOutput::Writer::flush_if_full));
    }
    output_.amend(amendments_);
    output_.count(counts_);
    return writer_.finish();
  }

  std::vector<Copy> copies;
  std::set<Instant> changed;  // These are the watched times at which a row has changed.

 private:
  void choose_spans(Slot slot) {
    spans_ = usual_spans_;
    const auto ends = longer_spans_.find(slot);
    if (ends == longer_spans_.end()) return;
    own_spans_.clear();
    for (size_t i = 0; i < usual_spans_.size(); ++i) {
      if (own_spans_.empty() || own_spans_.back().to < usual_spans_[i].from)
        own_spans_.push_back(usual_spans_[i]);
      const auto end = ends->second.find(i);
      own_spans_.back().to = end != ends->second.end() ? end->second : usual_spans_[i].to;
    }
    spans_ = own_spans_;
  }

  // Tells whether each transition is a change that comes after all that is believed of the key, as
  // on an ordinary day. Each then starts a version, and there is no timeline to work out.
  [[nodiscard]] bool only_follows_on() const {
    if (!is_plain_ || believed_.size() > 1 || transitions_.empty()) return false;
    Instant last = spans_[0].from == kBeginning ? kBeginning : spans_[0].from - 1;
    std::optional<uint64_t> value;
    if (!believed_.empty()) {
      if (believed_[0].from >= spans_[0].from || believed_[0].to != kForever) return false;
      value = believed_[0].value;
    }
    for (const Transition& next : transitions_) {
      const auto now = next.parsed_row != nullptr ? std::optional(next.value) : std::nullopt;
      if (std::exchange(last, next.at) >= next.at || std::exchange(value, now) == now) return false;
    }
    return true;
  }

  void follow_on(Slot slot) {
    bool has_row = !believed_.empty();
    if (has_row) amendments_.push_back({believed_[0].belief, transitions_[0].at});
    for (size_t i = 0; i < transitions_.size(); ++i) {
      const auto& [at, value, parsed_row] = transitions_[i];
      ++(parsed_row == nullptr ? counts_.deleted : has_row ? counts_.updated : counts_.inserted);
      has_row = parsed_row != nullptr;
      const Instant to = i + 1 < transitions_.size() ? transitions_[i + 1].at : kForever;
      if (has_row) writer_.add(slot, output_.row_of(*parsed_row, at, to));
    }
    if (!has_row) return index_.clear_row(slot);
    index_.set_value(slot, transitions_.back().value);
  }

  void leave_as_believed(Slot slot) {
    const auto open = std::ranges::find(believed_, kForever, &Version::to);
    if (open == believed_.end()) return index_.clear_row(slot);
    index_.set_value(slot, open->value);
    index_.set_belief(slot, open->belief);
  }

  [[nodiscard]] bool is_stale(const Version& belief) const {
    return has_stale_ && output_.citations().is_stale(belief.belief);
  }

  [[nodiscard]] bool cites_withdrawn() const {
    return std::ranges::any_of(believed_, [&](const Version& belief) { return is_stale(belief); });
  }

  // Retention has dropped the events before the version that spans the horizon, so a late event
  // cannot show that this version began any earlier.
  void keep_start_before_horizon() {
    if (output_.horizon() == kBeginning) return;
    const auto spans_it = [&](const Version& version) {
      return version.from <= output_.horizon() && output_.horizon() < version.to;
    };
    const auto was = std::ranges::find_if(believed_, spans_it);
    const auto now = std::ranges::find_if(versions_, spans_it);
    if (was != believed_.end() && now != versions_.end())
      now->from = std::max(now->from, was->from);
  }

  void revise(Slot slot) {
    const Counts counts = count_changes(believed_, versions_, spans_);
    counts_ += counts;
    if (counts != Counts()) {
      std::erase_if(unchanged_, [&](Instant time) {
        return differ_at(believed_, versions_, time) && changed.insert(time).second;
      });
    }
    if (!versions_.empty() && versions_.back().to == kForever) {
      index_.set_value(slot, versions_.back().value);
    } else {
      index_.clear_row(slot);
    }

    auto old = believed_.begin();
    for (const Version& version : versions_) {
      for (; old != believed_.end() && old->from < version.from; ++old) withdraw(*old);
      if (old != believed_.end() && continues(version, *old) && !is_stale(*old)) {
        if (version.to != old->to) amendments_.push_back({old->belief, version.to});
        if (version.to == kForever) index_.set_belief(slot, old->belief);
        ++old;
      } else if (version.to <= output_.horizon()) {
        continue;
      } else if (version.parsed_row != nullptr) {
        writer_.add(slot, output_.row_of(*version.parsed_row, version.from, version.to));
      } else {
        copies.push_back({slot, version});
      }
    }
    for (; old != believed_.end(); ++old) withdraw(*old);
  }

  // Prefetches the header and the start of the row that follows it.
  static void prefetch(const ParsedRow* parsed_row) {
    if (parsed_row == nullptr) return;
    for (const size_t offset : {0, 64, 128, 192})
      __builtin_prefetch(reinterpret_cast<const char*>(parsed_row) + offset);
  }

  void withdraw(const Version& belief) { amendments_.push_back({belief.belief}); }

  LoadOutput& output_;
  KeyIndex& index_;
  std::span<const Span> spans_;  // These are the current key's.
  std::span<const Span> usual_spans_;
  const Revision::LongerSpans& longer_spans_;
  std::vector<Span> own_spans_;
  std::vector<Instant> unchanged_;
  bool has_stale_ = !output_.citations().stale().empty();
  bool is_plain_ = !has_stale_ && unchanged_.empty() && spans_.size() == 1 &&
                   spans_[0].to == kForever && output_.horizon() <= spans_[0].from;
  BeliefWriter writer_;
  std::vector<Version> believed_, versions_;
  std::vector<Transition> transitions_;
  Buffer<Amendment> amendments_;
  Counts counts_;
};

Status write_copies(std::vector<Copy> copies, LoadOutput& output, KeyIndex& index) {
  if (copies.empty()) return {};
  const auto source = [](const Copy& copy) { return copy.version.belief; };
  std::ranges::sort(copies, {}, source);
  BeliefWriter writer(output, index);
  size_t written = 0;
  table::Scan scan{.files = output.table().files({table::Content::Open, table::Content::Ended}),
                   .keep_needs = table::Scan::Id,
                   .whole_rows = true};
  // Few of the history's rows are copied, and the low bits of its id rule out most of the others.
  const size_t mask = std::bit_ceil(copies.size() * 64) - 1;
  Bits low_bits;
  low_bits.grow(mask + 1);
  for (const Copy& copy : copies) low_bits.insert(source(copy) & mask);
  scan.keep = [&](const table::StoredRow& row) {
    return low_bits.contains(row.id & mask) &&
           std::ranges::binary_search(copies, row.id, {}, source);
  };
  scan.take = [&](std::span<const table::StoredRow> rows) -> Status {
    for (table::StoredRow row : rows) {
      for (const Copy& copy : std::ranges::equal_range(copies, row.id, {}, source)) {
        row.valid_from = copy.version.from;
        row.valid_to = copy.version.to;
        if (output.citations().is_stale(row.id)) TRY(output.citations().cite_anew(row));
        writer.add(copy.slot, row);
        ++written;
      }
    }
    return writer.for_both(&LoadOutput::Writer::flush);
  };
  TRY(table::scan_rows(output.table(), scan));
  if (written == copies.size()) return writer.finish();
  return fail(storage_error("damaged-history",
                            "a belief that the index names is not in the history",
                            "run `varve verify`"));
}

}  // namespace

Result<std::set<Instant>> Revision::write(LoadOutput& output, Keys keys,
                                          std::span<const Instant> watched) {
  const size_t count = writer_count(steps_.size() + believed_.size() / 2);
  const std::vector<Slot> starts = even_ranges(believed_, steps_, count, index_.size());
  std::mutex mutex;
  std::vector<Copy> copies;
  std::set<Instant> changed;
  TRY(parallel_for(count, [&](size_t i) -> Status {
    Reviser reviser(output, index_, spans_, longer_spans_, watched);
    TRY(reviser.run({believed_, starts[i], starts[i + 1]}, {steps_, starts[i], starts[i + 1]},
                    keys));
    const std::lock_guard lock(mutex);
    copies.append_range(reviser.copies);
    changed.merge(reviser.changed);
    return {};
  }));
  believed_ = {};
  steps_ = {};
  TRY(write_copies(std::move(copies), output, index_));
  for (const KeyIndex::Known& known : today_) index_.recall(known);
  return changed;
}

}  // namespace varve::load
