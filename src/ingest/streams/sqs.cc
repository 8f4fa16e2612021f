// SQS: several tasks read one queue. A message is deleted only once what it says is durable.
#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <set>

#include "base/origin.h"
#include "base/text.h"
#include "ingest/streams/connectors.h"
#include "ingest/streams/pace.h"
#include "ingest/streams/queue.h"
#include "ingest/streams/s3_events.h"

namespace varve::ingest::streams {
namespace {

constexpr size_t kRememberedIds = 250'000;
// It is shared by all tasks, as a queue limits the messages in flight.
constexpr size_t kMostHeld = 15'000;
constexpr Duration kLongPoll = kSecond;  // It is short, since a stop waits for it.
constexpr Duration kLongestLinger = kMinute;

struct Settings {
  std::string name;
  std::string region;
  size_t tasks;
  bool s3_events;
  bool continuous;
  int64_t empty_receives;
};

// What the tasks have in common.
struct Shared {
  ConnectorContext context;
  Settings settings;
  Queue queue{settings.name, settings.region, context.stop};
  Pace pace{context, settings.continuous, kSecond};
  std::atomic<Duration> last_message = steady_now();
};

class QueueReader {
 public:
  QueueReader(Shared& shared, TaskRun& run)
      : shared_(shared),
        settings_(shared.settings),
        queue_(shared.queue),
        run_(run),
        held_(queue_) {}

  Result<Ending> run() {
    while (!run_.stop().stop_requested()) {
      const Result<Next> next = step();
      if (next == Next::End) return Ending::Completed;
      if (next) continue;
      if (from_run_ || !shared_.pace.outlasts(next.error())) return fail(next.error());
      sleep_unless_stopped(run_.stop(), shared_.pace.poll());
    }
    TRY(settle());
    return Ending::Stopped;
  }

 private:
  // Receives once. It returns Next::End when the queue is drained.
  Result<Next> step() {
    TRY(held_.delete_released());
    // A FIFO group gives nothing while its messages are held, so waiting would be in vain.
    const bool may_block = queue_.is_fifo() && held_.size() > 0 && empty_receives_ == 0;
    const Document reply = TRY(queue_.receive(may_block ? 0 : kLongPoll));
    const std::vector<Value> messages = reply["Messages"].items();
    if (messages.empty()) return take_silence();

    empty_receives_ = 0;
    shared_.last_message = steady_now();
    TRY(own(take(messages)));
    if (held_.size() >= kMostHeld / settings_.tasks || steady_now() >= load_at_) TRY(settle());
    return Next::Ready;
  }

  Status take(std::span<const Value> messages) {
    std::vector<std::string> receipts;
    for (const Value message : messages) receipts.emplace_back(message["ReceiptHandle"].text());
    std::function<void()> release = held_.hold(std::move(receipts));
    for (const Value message : messages) TRY(take(message));
    if (!settings_.s3_events) return save(std::move(release));
    after_load_.push_back(std::move(release));
    load_at_ = std::min(load_at_, steady_now() + shared_.context.dataset.flush_interval);
    return {};
  }

  Status take(Value message) {
    const std::string_view body = message["Body"].text();
    const Value attributes = message["Attributes"];
    const auto sent = attributes["SentTimestamp"].integer();
    Object members;
    members.text(origin::kKey, attributes["MessageGroupId"].text());
    const Origin origin{.uri = queue_.url(),
                        .offset = attributes["SequenceNumber"].text(),
                        .id = message["MessageId"].text(),
                        .time = sent ? *sent * kMillisecond : queue_.now(),
                        .members = members.members()};
    lag_ = std::max<Duration>(0, queue_.now() - *origin.time);
    run_.count_bytes(body.size());
    if (!settings_.s3_events) return run_.add(body, origin);

    if (const auto tables = announced_tables(body, shared_.context.workspace.config)) {
      stale_.insert_range(*tables);
      run_.skip(1);
      return {};
    }
    return run_.reject(body, origin,
                       data_error("not-an-event", "the message is not a notification from S3",
                                  "send only the lake's notifications to this queue"));
  }

  Result<Next> take_silence() {
    ++empty_receives_;
    if (held_.size() > 0 && TRY(should_settle())) {
      empty_receives_ = 0;
      TRY(settle());
    }
    if (!settings_.continuous)
      return empty_receives_ >= settings_.empty_receives && TRY(is_drained()) ? Next::End
                                                                              : Next::Ready;
    if (std::exchange(lag_, 0) > 0 || steady_now() >= save_at_) TRY(own(save({})));
    return Next::Ready;
  }

  // Other messages wait for the flush that comes by size or time, so that files are few.
  Result<bool> should_settle() {
    if (settings_.s3_events) return true;
    if (queue_.is_fifo()) return !settings_.continuous || TRY(queue_.depth()).waiting > 0;
    return false;
  }

  // Messages that a killed reader held come back once their time is up, and are worth the wait.
  Result<bool> is_drained() {
    TRY(settle());
    const Queue::Depth depth = TRY(queue_.depth());
    const int64_t left = depth.waiting + depth.in_flight;
    if (left == 0) return true;
    const Duration linger = std::min(queue_.visibility(), kLongestLinger) + 2 * kLongPoll;
    if (steady_now() < shared_.last_message + linger) {
      sleep_unless_stopped(run_.stop(), kLongPoll / 10);
      return false;
    }
    shared_.context.warn(data_error(
        "messages-left",
        fmt::format("{} still counts {} that it does not give", printable(queue_.url()),
                    counted(left, "message")),
        "another reader holds them, or did; ingest again after the queue's visibility timeout"));
    return true;
  }

  // Makes all that is held durable, and deletes it.
  Status settle() {
    if (held_.size() == 0) return {};
    if (!stale_.empty()) TRY(shared_.context.load({stale_.begin(), stale_.end()}));
    stale_.clear();
    load_at_ = kForever;
    for (auto& release : std::exchange(after_load_, {})) TRY(own(save(std::move(release))));
    TRY(own(run_.flush()));
    return held_.delete_released();
  }

  Status save(std::function<void()> landed) {
    save_at_ = steady_now() + kIdleCheckpoint;
    if (settings_.continuous) run_.set_lag(lag_);
    return run_.checkpoint("", std::move(landed));
  }

  // A failure of the run itself ends the attempt, even if it is a passing one.
  Status own(Status status) {
    from_run_ |= !status;
    return status;
  }

  Shared& shared_;
  const Settings& settings_;
  const Queue& queue_;
  TaskRun& run_;
  HeldMessages held_;
  int64_t empty_receives_ = 0;
  Duration lag_ = 0;
  Duration save_at_ = kBeginning;
  bool from_run_ = false;

  // For S3's events, these hold the tables to load, when to load them by, and the messages that
  // wait for that.
  std::set<std::string> stale_;
  Duration load_at_ = kForever;
  std::vector<std::function<void()>> after_load_;
};

class QueueConnector final : public Connector {
 public:
  QueueConnector(const ConnectorContext& context, Settings settings)
      : shared_{context, std::move(settings)} {}

  [[nodiscard]] Traits traits() const override {
    return {.remembered_ids = kRememberedIds,
            .continuous = shared_.settings.continuous,
            .url = "sqs://" + shared_.settings.name};
  }

  Result<Plan> plan(const tasks::Tasks&, bool first) override {
    Plan plan;
    if (!first) return plan;
    TRY(shared_.queue.find());
    for (size_t i = 0; i < shared_.settings.tasks; ++i) {
      plan.reopen.push_back(fmt::format("reader-{}", i));
      plan.add.push_back({plan.reopen.back()});
    }
    return plan;
  }

  Result<Ending> run(TaskRun& run) override { return QueueReader(shared_, run).run(); }

 private:
  Shared shared_;
};

}  // namespace

Result<std::unique_ptr<Connector>> open_queue(const ConnectorContext& context) {
  const Dataset& dataset = context.dataset;
  Settings settings{.tasks = std::max<size_t>(1, dataset.concurrency)};
  settings.name = dataset.read.required_text("queueName");
  settings.region = source_region(dataset);
  Section& holder = dataset.manifest.has("messages") ? dataset.manifest : dataset.read;
  settings.s3_events = holder.choice("messages", {"Records", "S3Events"}) == "S3Events";
  settings.continuous = dataset.manifest.choice("sqsReaderTaskStopCondition",
                                                {"DrainQueues", "Continuous"}) == "Continuous";
  settings.empty_receives =
      dataset.manifest.integer("sqsReaderTaskStopAfterConsecutiveEmptyReceives", 1, 1'000'000, 3);
  TRY(dataset.root.status());
  if (!settings.s3_events) TRY(check_takes_stream(dataset));
  return std::make_unique<QueueConnector>(context, std::move(settings));
}

}  // namespace varve::ingest::streams
