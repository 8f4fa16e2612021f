#include "ingest/streams/shard_reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "ingest/streams/client.h"

namespace varve::ingest::streams {
namespace {

// If this many iterators in a row expire before they give a page, none ever will give one.
constexpr int kMostExpiries = 20;

class ShardReader {
 public:
  ShardReader(const ShardContext& context, TaskRun& run, Position position)
      : context_(context), source_(context.source), run_(run), position_(std::move(position)) {}

  Result<Ending> run() {
    if (std::exchange(position_.orphan, false))
      TRY(report_loss("the shards before it expired unread"));
    while (!position_.ended && !run_.stop().stop_requested()) {
      if (TRY(step()) == Next::Ready) continue;
      if (!context_.pace.continuous()) break;
      sleep_unless_stopped(run_.stop(), context_.pace.poll());
    }
    TRY(save());
    return run_.stop().stop_requested() && !position_.ended ? Ending::Stopped : Ending::Completed;
  }

 private:
  enum class Records { New, SeenBefore };

  // Takes one page. It returns Next::End when there is nothing more to read for now.
  Result<Next> step() {
    const std::optional<Shard> shard = context_.as_listed();
    if (!shard) {
      TRY(report_loss("it expired before it was read to its end"));
      position_.ended = true;
      return Next::Ready;
    }
    if (iterator_.empty()) TRY(check_absence());
    const Instant asked = source_.now();
    const Result<Page> fetched = fetch();
    if (!fetched) return recover(fetched.error()).transform([] { return Next::Ready; });
    const Page& page = *fetched;
    expiries_ = 0;
    empty_pages_ = page.records.empty() ? empty_pages_ + 1 : 0;
    const bool at_tip = page.behind ? *page.behind == 0 : empty_pages_ >= source_.patience();
    if (unproven_ && (!page.records.empty() || at_tip || page.next.empty())) TRY(prove(page));

    const bool advanced = TRY(take(page, *shard)) == Records::New;
    // A reader at the edge of retention can be overtaken, and no iterator would tell.
    iterator_ = page.behind > kShortestRetention - kHour && advanced && page.records.size() > 1
                    ? ""
                    : page.next;
    position_.ended =
        page.next.empty() || (shard->closed() && page.records.empty() &&
                              !sequence_before(position_.sequence, shard->last_sequence));
    const bool caught_up = !shard->closed() && is_caught_up(page, at_tip, advanced);
    if (at_tip) position_.checked = asked;

    const Duration lag = at_tip || !advanced ? 0 : std::max<Duration>(0, asked - position_.time);
    const bool has_news = std::exchange(lag_, page.behind.value_or(lag)) > 0 && lag_ == 0;
    if (advanced || has_news || steady_now() >= save_at_) TRY(save());
    return caught_up ? Next::End : Next::Ready;
  }

  // With no record to resume from, only time can tell of a loss.
  Status check_absence() {
    if (position_.resumes() || position_.checked == 0 || !TRY(has_expired(position_.checked)))
      return {};
    return report_loss("it was last read longer ago than the stream keeps records");
  }

  Result<Page> fetch() {
    if (iterator_.empty()) {
      if (std::exchange(has_failed_, false)) TRY(context_.check_stream());
      iterator_ = TRY(source_.open(run_.task().id, position_));
      unproven_ = position_.resumes() && source_.trims_silently();
    }
    return iterator_.empty() ? Page() : source_.read(iterator_);
  }

  Status recover(const Error& error) {
    iterator_.clear();
    has_failed_ = true;
    if ((error.code == kExpired || error.code == kTrimmed) && ++expiries_ < kMostExpiries)
      return error.code == kTrimmed ? take_trimming() : Status();
    if (!context_.pace.outlasts(error)) return fail(error);
    sleep_unless_stopped(run_.stop(), context_.pace.poll());
    return {};
  }

  // Looks for the last record read at the head of an iterator that should start with it.
  Status prove(const Page& page) {
    unproven_ = false;
    if (page.records.empty()) return take_trimming();
    const std::string_view first = page.records.front().sequence;
    const auto last = parse_integer(position_.sequence);
    const bool follows = last && parse_integer(first) == *last + 1;
    return sequence_before(position_.sequence, first) && !follows ? take_trimming() : Status();
  }

  // Handles the loss of the last record read. Other records may have gone with it, unless it aged
  // out of a shard that was seen to be idle.
  Status take_trimming() {
    if (std::exchange(position_.trimmed, true)) return {};
    const bool aged = position_.read < source_.now() - kShortestRetention / 2;
    if (aged && position_.checked > position_.read && !TRY(has_expired(position_.checked)))
      return {};
    return report_loss(position_.sequence.empty()
                           ? "its oldest records were trimmed"
                           : "it was trimmed past sequence number " + position_.sequence);
  }

  Result<bool> has_expired(Instant arrival) {
    const Duration age = source_.now() - arrival;
    return age > kShortestRetention && age > TRY(source_.retention());
  }

  Status report_loss(std::string_view why) {
    TRY(context_.check_stream());
    const Error loss = data_error(
        "data-lost",
        fmt::format("records of {} may have been lost to retention: {}", run_.task().id, why),
        "reading goes on from the oldest record left; fill the gap from another source, and "
        "ingest more often or keep records longer");
    context_.warn(loss);
    TRY(run_.reject("", {.uri = context_.uri, .offset = position_.sequence}, loss));
    position_.checked = source_.now();
    return save();
  }

  Result<Records> take(const Page& page, const Shard& shard) {
    std::string_view last = position_.sequence;
    for (const Page::Record& record : page.records) {
      if (!last.empty() && !sequence_before(last, record.sequence)) continue;
      last = record.sequence;
      // Arrival times can step back, and a history ordered by them must not.
      position_.time = std::max(position_.time, record.time);
      TRY(source_.deliver(record.json, shard,
                          {.uri = context_.uri, .offset = last, .time = position_.time}, run_));
    }
    if (last == position_.sequence) return Records::SeenBefore;
    position_.sequence = last;
    position_.read = source_.now();
    position_.since = 0;
    position_.trimmed = false;
    return Records::New;
  }

  // A busy shard never gives an empty page, so what came after the start is enough too.
  bool is_caught_up(const Page& page, bool at_tip, bool advanced) {
    const bool is_recent = advanced && position_.time > started_ && position_.time <= source_.now();
    if (!context_.pace.continuous()) {
      return page.records.empty() ? at_tip : is_recent && page.behind.value_or(0) == 0;
    }
    // Once at the tip, a stream that tells no lag is taken to be there at each empty page.
    reached_tip_ |= at_tip || is_recent;
    return page.behind ? at_tip : reached_tip_ && page.records.empty();
  }

  Status save() {
    save_at_ = steady_now() + kIdleCheckpoint;
    if (context_.pace.continuous()) run_.set_lag(lag_);
    return run_.checkpoint(position_.text());
  }

  const ShardContext& context_;
  ShardSource& source_;
  TaskRun& run_;
  Position position_;
  Instant started_ = source_.now();
  std::string iterator_;
  bool unproven_ = false;    // The iterator has yet to show that it starts where it was asked to.
  bool has_failed_ = false;  // The stream may since have been deleted, and made again.
  bool reached_tip_ = false;
  int64_t empty_pages_ = 0;
  int expiries_ = 0;
  Duration lag_ = 0;
  Duration save_at_ = kBeginning;
};

}  // namespace

Result<Ending> read_shard(const ShardContext& context, TaskRun& run, Position position) {
  return ShardReader(context, run, std::move(position)).run();
}

}  // namespace varve::ingest::streams
