#include <fmt/format.h>

#include "base/origin.h"
#include "base/text.h"
#include "ingest/streams/client.h"
#include "ingest/streams/item.h"
#include "ingest/streams/shard_source.h"

namespace varve::ingest::streams {
namespace {

class DynamoDbStreamSource final : public ShardSource {
 public:
  DynamoDbStreamSource(const std::string& arn, const config::Table& table, int64_t patience,
                       std::stop_token stop)
      : arn_(arn),
        table_(table),
        patience_(patience),
        client_(kDynamoDbStreams, arn, "", std::move(stop)) {}

  Result<Shards> list() override {
    Shards shards;
    std::string after;
    do {
      const Document reply = TRY(client_.call(
          "DescribeStream", Object().text("StreamArn", arn_).text("ExclusiveStartShardId", after)));
      const Value stream = reply["StreamDescription"];
      TRY(check_view(stream["StreamViewType"].text()));
      add_shards(stream["Shards"], shards);
      after = stream["LastEvaluatedShardId"].text();
    } while (!after.empty());
    return shards;
  }

  // A LATEST iterator cannot be stored, and there is none by time: find the last record instead.
  Status seek_latest(const std::string& shard, Position& position) override {
    std::string iterator = TRY(open(shard, position));
    for (int64_t empty = 0; empty < patience_ && !iterator.empty();) {
      Page page = TRY(read(iterator));
      for (const Page::Record& record : page.records) {
        if (record.time > position.checked) return {};
        position.sequence = record.sequence;
      }
      empty = page.records.empty() ? empty + 1 : 0;
      iterator = std::move(page.next);
    }
    return {};
  }

  Result<std::string> open(const std::string& shard, const Position& position) override {
    const bool resumes = position.resumes();
    const Document reply = TRY(client_.call(
        "GetShardIterator",
        Object()
            .text("StreamArn", arn_)
            .text("ShardId", shard)
            .text("ShardIteratorType", resumes ? "AFTER_SEQUENCE_NUMBER" : "TRIM_HORIZON")
            .text("SequenceNumber", resumes ? position.sequence : "")));
    return std::string(reply["ShardIterator"].text());
  }

  Result<Page> read(const std::string& iterator) override {
    Page page{TRY(client_.call("GetRecords", Object().text("ShardIterator", iterator)))};
    for (const Value record : page.reply["Records"].items()) {
      const Value change = record["dynamodb"];
      page.records.push_back({change["SequenceNumber"].text(),
                              change["ApproximateCreationDateTime"].instant().value_or(now()),
                              record});
    }
    page.next = page.reply["NextShardIterator"].text();
    return page;
  }

  Status deliver(Value record, const Shard&, Origin origin, TaskRun& run) override {
    const Value change = record["dynamodb"];
    const std::string_view operation = record["eventName"].text();
    Object members;
    origin.members = members.text(origin::kOp, operation).members();
    origin.id = record["eventID"].text();
    run.count_bytes(change["SizeBytes"].integer().value_or(0));

    const bool removes = operation == origin::kRemove;
    Value item = change[removes ? "OldImage" : "NewImage"];
    if (removes && item.members().empty()) item = change["Keys"];
    if (item.exists()) return add_item(item_to_row(item, table_), item, table_, origin, run);
    return run.reject(record.json(), origin,
                      data_error("no-new-image", "the change does not hold its item",
                                 "scan the table again, to bring that item up to date"));
  }

  [[nodiscard]] bool trims_silently() const override { return false; }
  [[nodiscard]] int64_t patience() const override { return patience_; }
  [[nodiscard]] Instant now() const override { return client_.now(); }
  Result<Instant> created() override { return 0; }
  Result<Duration> retention() override { return kShortestRetention; }

 private:
  [[nodiscard]] Status check_view(std::string_view view) const {
    if (view != "KEYS_ONLY" && view != "OLD_IMAGE") return {};
    return fail(usage_error(
        "no-new-image",
        fmt::format("the stream {} is {}: it holds no new images", printable(arn_), view),
        "give the table a stream whose StreamViewType is NEW_IMAGE or NEW_AND_OLD_IMAGES"));
  }

  std::string arn_;
  const config::Table& table_;
  int64_t patience_;
  Client client_;
};

}  // namespace

Result<std::unique_ptr<ShardSource>> dynamodb_stream_source(const std::string& arn,
                                                            const ConnectorContext& context) {
  const Dataset& dataset = context.dataset;
  const int64_t patience = dataset.manifest.integer(
      "dynamoDBReaderTaskStopAfterConsecutiveEmptyPages", 1, 1'000'000, kDefaultPatience);
  TRY(dataset.manifest.status());
  return std::make_unique<DynamoDbStreamSource>(arn, *dataset.settings, patience, context.stop);
}

}  // namespace varve::ingest::streams
