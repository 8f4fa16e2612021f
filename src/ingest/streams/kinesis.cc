#include <fmt/format.h>

#include <atomic>

#include "base/base64.h"
#include "base/origin.h"
#include "ingest/streams/aggregate.h"
#include "ingest/streams/client.h"
#include "ingest/streams/shard_source.h"

namespace varve::ingest::streams {
namespace {

constexpr int kMostRecords = 10'000;  // This is the service's limit for one page.

// Until a producer has heard of a reshard, it packs together records that now belong to different
// shards. It then sends again those that the aggregate took to the wrong one.
bool is_sent_again(const UserRecord& record, const Shard& shard) {
  if (shard.parents.empty() || shard.last_hash_key.empty()) return false;
  const std::string key = record.hash_key();
  return sequence_before(key, shard.first_hash_key) || sequence_before(shard.last_hash_key, key);
}

Error wrong_shard(std::string_view uri) {
  return data_error("wrong-shard",
                    "an aggregate holds records of another shard, which are skipped because the "
                    "Kinesis Producer Library sends them again",
                    "any other producer must pack together only the records of one shard")
      .at(std::string(uri));
}

class KinesisSource final : public ShardSource {
 public:
  KinesisSource(const std::string& arn, const ConnectorContext& context)
      : arn_(arn), client_(kKinesis, arn, "", context.stop), warn_(context.warn) {}

  Result<Shards> list() override {
    Shards shards;
    for (Object request = about_stream();;) {
      const Document reply = TRY(client_.call("ListShards", request));
      add_shards(reply["Shards"], shards);
      if (reply["NextToken"].text().empty()) return shards;
      request = Object().text("NextToken", reply["NextToken"].text());
    }
  }

  Status seek_latest(const std::string&, Position& position) override {
    position.since = position.checked;
    return {};
  }

  Result<std::string> open(const std::string& shard, const Position& position) override {
    Object request = about_stream().text("ShardId", shard);
    const bool resumes = position.resumes();
    if (resumes) {
      request.text("ShardIteratorType", "AT_SEQUENCE_NUMBER")
          .text("StartingSequenceNumber", position.sequence);
    } else if (position.since != 0) {
      request.text("ShardIteratorType", "AT_TIMESTAMP")
          .json("Timestamp", fmt::format("{}.{:03}", position.since / kSecond,
                                         position.since % kSecond / kMillisecond));
    } else {
      request.text("ShardIteratorType", "TRIM_HORIZON");
    }
    Result<Document> reply = client_.call("GetShardIterator", request);
    // The one argument that can be wrong here is a sequence number that the shard no longer has.
    if (resumes && !reply && reply.error().kind == ErrorKind::Usage) reply.error().code = kTrimmed;
    return reply.transform(
        [](const Document& json) { return std::string(json["ShardIterator"].text()); });
  }

  Result<Page> read(const std::string& iterator) override {
    Page page{TRY(client_.call("GetRecords", Object()
                                                 .text("ShardIterator", iterator)
                                                 .text("StreamARN", arn_)
                                                 .integer("Limit", kMostRecords)))};
    for (const Value record : page.reply["Records"].items()) {
      page.records.push_back({record["SequenceNumber"].text(),
                              record["ApproximateArrivalTimestamp"].instant().value_or(now()),
                              record});
    }
    page.next = page.reply["NextShardIterator"].text();
    if (const auto behind = page.reply["MillisBehindLatest"].integer())
      page.behind = *behind * kMillisecond;
    return page;
  }

  Status deliver(Value record, const Shard& shard, Origin origin, TaskRun& run) override {
    const auto add = [&](const UserRecord& user, std::string_view id) {
      Object members;
      origin.members = members.text(origin::kKey, user.partition_key).members();
      origin.id = id;
      return run.add(user.data, origin);
    };
    const std::string id =
        fmt::format("{}:{}", origin.uri.substr(origin.uri.rfind('/') + 1), origin.offset);
    std::string data;
    const std::string_view coded = record["Data"].text();
    data = from_base64(coded).value_or(std::string(coded));
    run.count_bytes(data.size());
    const auto packed = unpack_aggregate(data);
    if (!packed) return add({record["PartitionKey"].text(), data}, id);
    for (size_t i = 0; i < packed->size(); ++i) {
      if (!is_sent_again((*packed)[i], shard)) {
        TRY(add((*packed)[i], fmt::format("{}:{}", id, i)));
        continue;
      }
      run.skip(1);
      if (!has_skipped_.exchange(true)) warn_(wrong_shard(origin.uri));
    }
    return {};
  }

  [[nodiscard]] bool trims_silently() const override { return true; }
  [[nodiscard]] int64_t patience() const override { return kDefaultPatience; }
  [[nodiscard]] Instant now() const override { return client_.now(); }

  // Reading needs no right to this call, so a refusal is only a warning.
  Result<Instant> created() override {
    if (is_refused_) return 0;
    Result<Document> reply = client_.call("DescribeStreamSummary", about_stream());
    if (reply)
      return (*reply)["StreamDescriptionSummary"]["StreamCreationTimestamp"].instant().value_or(0);
    Error& error = reply.error();
    if (error.code != "access-denied" || error.kind == ErrorKind::Transient) return fail(error);
    error.hint =
        "without kinesis:DescribeStreamSummary, a stream that is made again goes unnoticed";
    if (!is_refused_.exchange(true)) warn_(error);
    return 0;
  }

  Result<Duration> retention() override {
    const Document reply = TRY(client_.call("DescribeStreamSummary", about_stream()));
    return reply["StreamDescriptionSummary"]["RetentionPeriodHours"].integer().value_or(24) * kHour;
  }

 private:
  // The ARN reaches another account's stream; some compatible servers go only by the name.
  [[nodiscard]] Object about_stream() const {
    return Object().text("StreamARN", arn_).text("StreamName", arn_.substr(arn_.rfind('/') + 1));
  }

  std::string arn_;
  Client client_;
  std::function<void(const Error&)> warn_;
  std::atomic<bool> has_skipped_ = false;
  std::atomic<bool> is_refused_ = false;
};

}  // namespace

std::unique_ptr<ShardSource> kinesis_source(const std::string& arn,
                                            const ConnectorContext& context) {
  return std::make_unique<KinesisSource>(arn, context);
}

}  // namespace varve::ingest::streams
