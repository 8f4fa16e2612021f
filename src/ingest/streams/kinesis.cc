#include <fmt/format.h>

#include "base/base64.h"
#include "base/origin.h"
#include "ingest/streams/aggregate.h"
#include "ingest/streams/client.h"
#include "ingest/streams/shard_source.h"

namespace varve::ingest::streams {
namespace {

constexpr int kMostRecords = 10'000;  // This is the service's limit for one page.

class KinesisSource final : public ShardSource {
 public:
  explicit KinesisSource(const std::string& arn) : arn_(arn), client_(kKinesis, arn, "") {}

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

  Status deliver(Value record, Origin origin, TaskRun& run) override {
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
    for (size_t i = 0; i < packed->size(); ++i) TRY(add((*packed)[i], fmt::format("{}:{}", id, i)));
    return {};
  }

  [[nodiscard]] bool trims_silently() const override { return true; }
  [[nodiscard]] int64_t patience() const override { return kDefaultPatience; }
  [[nodiscard]] Instant now() const override { return client_.now(); }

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
};

}  // namespace

std::unique_ptr<ShardSource> kinesis_source(const std::string& arn) {
  return std::make_unique<KinesisSource>(arn);
}

}  // namespace varve::ingest::streams
