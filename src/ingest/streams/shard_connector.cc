// Kinesis and DynamoDB Streams: a task for each shard, parents before children.
#include <atomic>
#include <mutex>

#include "base/hash.h"
#include "base/parallel.h"
#include "base/text.h"
#include "ingest/streams/client.h"
#include "ingest/streams/connectors.h"
#include "ingest/streams/shard_reader.h"

namespace varve::ingest::streams {
namespace {

constexpr size_t kDefaultThreads = 16;
constexpr Duration kListEvery = 5 * kSecond;

struct Settings {
  std::string arn;
  bool from_latest;
  bool continuous;
  Duration poll;
};

class ShardConnector final : public Connector {
 public:
  ShardConnector(const ConnectorContext& context, const Settings& settings,
                 std::unique_ptr<ShardSource> source)
      : context_(context),
        settings_(settings),
        stream_(hash128(settings.arn).hex().substr(0, 8)),
        source_(std::move(source)),
        pace_(context, settings.continuous, settings.poll) {}

  [[nodiscard]] Traits traits() const override {
    const size_t wanted = context_.dataset.concurrency;
    // An open shard's task never ends if the dataset is continuous, so none may wait for a thread.
    return {.threads = settings_.continuous ? 0
                       : wanted != 0        ? wanted
                                            : kDefaultThreads,
            .plan_on_completion = true,
            .continuous = settings_.continuous,
            .url = ascii_lower(context_.dataset.source) + "://" +
                   std::string(arn_region(settings_.arn)) + "/" + settings_.arn};
  }

  Result<Plan> plan(const tasks::Tasks& known, bool first) override {
    const Result<Shards> listed = check_stream(known).and_then([&] { return source_->list(); });
    if (!listed && (first || !pace_.outlasts(listed.error()))) return fail(listed.error());
    Plan plan;
    if (listed) {
      const Position start{.stream = stream_, .checked = source_->now(), .created = created_};
      plan = known.empty() && first && settings_.from_latest
                 ? TRY(plan_latest(*listed, start))
                 : plan_shards(*listed, known, start, first);
      const std::lock_guard lock(mutex_);
      listed_ = *listed;
    }
    if (settings_.continuous) plan.again_in = kListEvery;
    return plan;
  }

  Result<Ending> run(TaskRun& run) override {
    const std::string id = run.task().id;
    Position position = Position::parse(run.task().checkpoint).value_or(Position{stream_});
    if (position.created == 0) position.created = created_;
    const ShardContext reading{*source_,
                               pace_,
                               settings_.arn + "/" + id,
                               [&] { return as_listed(id); },
                               [&] {
                                 return source_->created().and_then([&](Instant created) {
                                   return check_same(position, created);
                                 });
                               },
                               context_.warn};
    return read_shard(reading, run, position);
  }

 private:
  Status check_stream(const tasks::Tasks& known) {
    created_ = TRY(source_->created());
    for (const tasks::Task& task : known) {
      const auto position = Position::parse(task.checkpoint);
      if (!position || position->stream != stream_)
        return fail(changed_source(context_.dataset, "streamArn"));
      TRY(check_same(*position, created_));
    }
    return {};
  }

  // The new stream has the old one's shard ids, and sequence numbers of its own.
  [[nodiscard]] Status check_same(const Position& position, Instant created) const {
    if (!position.is_older_than(created)) return {};
    Error error = changed_source(context_.dataset, "streamArn");
    error.message += ": the stream was deleted, and made again at " + format_instant(created);
    return fail(std::move(error));
  }

  // Every shard's start is stored at once. Shards that appear later are read whole.
  Result<Plan> plan_latest(const Shards& listed, const Position& start) {
    Plan plan;
    for (const auto& [id, shard] : listed) plan.add.push_back({id});
    const auto seek = [&](size_t i) -> Status {
      Plan::NewTask& task = plan.add[i];
      Position position = start;
      position.ended = listed.at(task.id).closed();
      if (!position.ended) TRY(source_->seek_latest(task.id, position));
      task.checkpoint = position.text();
      return {};
    };
    TRY(parallel_io(plan.add.size(), seek, kDefaultThreads));
    return plan;
  }

  std::optional<Shard> as_listed(const std::string& id) {
    const auto find = [&]() -> std::optional<Shard> {
      const auto found = listed_.find(id);
      return found != listed_.end() ? std::optional(found->second) : std::nullopt;
    };
    const std::lock_guard lock(mutex_);
    if (auto shard = find()) return shard;
    // Another process may have added a shard that is newer than this one's list.
    Result<Shards> listed = source_->list();
    if (!listed) return Shard();
    listed_ = *std::move(listed);
    return find();
  }

  ConnectorContext context_;
  Settings settings_;
  std::string stream_;
  std::unique_ptr<ShardSource> source_;
  Pace pace_;
  std::atomic<Instant> created_ = 0;
  std::mutex mutex_;
  Shards listed_;
};

Result<Settings> read_settings(const Dataset& dataset, bool kinesis) {
  const std::string arn = dataset.read.required_text("streamArn");
  if (arn_region(arn).empty() || !arn.contains(kinesis ? ":kinesis:" : "/stream/")) {
    return fail(dataset.read.error(
        "streamArn", "is not the ARN of a stream of this service",
        kinesis ? "write it as arn:aws:kinesis:REGION:ACCOUNT:stream/NAME"
                : "give the table's LatestStreamArn, which ends in table/NAME/stream/LABEL"));
  }
  Section& manifest = dataset.manifest;
  const std::string prefix = kinesis ? "kinesisReaderTask" : "dynamoDBReaderTask";
  const std::string start = manifest.choice(prefix + "StartFromCondition", {"Earliest", "Latest"});
  const std::string stop =
      manifest.choice(prefix + "StopCondition", {"StopWhenCaughtUp", "Continuous"});
  const Duration poll = manifest.duration(prefix + "ContinuousPollFrequency").value_or(kSecond);
  source_region(dataset);  // The field is allowed, though the ARN overrides it.
  TRY(manifest.status());
  return Settings{arn, start == "Latest", stop == "Continuous", poll};
}

}  // namespace

void add_shards(Value list, Shards& shards) {
  for (const Value json : list.items()) {
    Shard shard{.last_sequence =
                    std::string(json["SequenceNumberRange"]["EndingSequenceNumber"].text())};
    shard.first_hash_key = json["HashKeyRange"]["StartingHashKey"].text();
    shard.last_hash_key = json["HashKeyRange"]["EndingHashKey"].text();
    for (const char* member : {"ParentShardId", "AdjacentParentShardId"}) {
      if (!json[member].text().empty()) shard.parents.emplace_back(json[member].text());
    }
    shards[std::string(json["ShardId"].text())] = std::move(shard);
  }
}

Result<std::unique_ptr<Connector>> open_shards(const ConnectorContext& context) {
  const bool kinesis = context.dataset.source == "KINESIS";
  const Settings settings = TRY(read_settings(context.dataset, kinesis));
  TRY(check_takes_stream(context.dataset));
  auto source = kinesis ? kinesis_source(settings.arn, context)
                        : TRY(dynamodb_stream_source(settings.arn, context));
  return std::make_unique<ShardConnector>(context, settings, std::move(source));
}

}  // namespace varve::ingest::streams
