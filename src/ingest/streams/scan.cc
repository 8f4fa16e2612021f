// A DynamoDB table, scanned in parallel segments: a task for each.
#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "base/hash.h"
#include "base/origin.h"
#include "base/text.h"
#include "ingest/streams/client.h"
#include "ingest/streams/connectors.h"
#include "ingest/streams/item.h"
#include "ingest/streams/pace.h"

namespace varve::ingest::streams {
namespace {

constexpr std::string_view kTaskPrefix = "segment-";
constexpr int64_t kVersion = 1;  // It is the version of the checkpoint's format.
constexpr int64_t kMostSegments = 10'000;
constexpr size_t kMostThreads = 64;

struct Settings {
  std::string table_name;
  std::string region;
  int64_t segments;
  Object request;  // It holds what every call has: the table and the filter.
  bool continuous;
  Duration rest;  // It is the pause between scans.
};

class ScanConnector final : public Connector {
 public:
  ScanConnector(const ConnectorContext& context, Settings settings)
      : dataset_(context.dataset),
        table_(*dataset_.settings),
        settings_(std::move(settings)),
        scan_(hash128(settings_.request.str()).hex().substr(0, 8)),
        client_(kDynamoDb, settings_.table_name, settings_.region, context.stop),
        pace_(context, settings_.continuous, kSecond) {}

  [[nodiscard]] Traits traits() const override {
    return {.threads = dataset_.concurrency != 0 ? dataset_.concurrency : kMostThreads,
            .whole = is_snapshot(),
            .sole = is_snapshot(),
            .continuous = settings_.continuous,
            .url = url()};
  }

  Result<Plan> plan(const tasks::Tasks& known, bool first) override {
    if (first) TRY(try_request());
    const bool finished = std::ranges::all_of(
        known, [](const tasks::Task& task) { return task.state == tasks::State::Completed; });
    Plan plan{.restart = finished && !known.empty() && (settings_.continuous || is_snapshot())};
    if (settings_.continuous) plan.again_in = settings_.rest;
    if (finished && !known.empty() && !plan.restart) return plan;

    // A scan is finished in as many segments as it began with.
    int64_t segments = finished || first ? settings_.segments : segments_.load();
    for (const tasks::Task& task : known) {
      if (finished || task.checkpoint.empty()) continue;
      const Document checkpoint(task.checkpoint);
      if (checkpoint["scan"].text() != scan_) return fail(changed_source(dataset_, "tableName"));
      segments = checkpoint["segments"].integer().value_or(segments);
    }
    segments_ = segments;
    for (int64_t i = 0; i < segments; ++i)
      plan.add.push_back({fmt::format("{}{}", kTaskPrefix, i)});
    return plan;
  }

  Result<Ending> run(TaskRun& run) override {
    const std::string id = run.task().id;
    const int64_t segment = parse_integer(id.substr(id.find('-') + 1)).value_or(kMostSegments);
    const Document checkpoint(run.task().checkpoint);
    std::string after = checkpoint["after"].json();
    // A task left from a scan in more segments records their number too, in case it ends first.
    if (segment >= segments_) TRY(save("", true, run));
    bool ended = checkpoint["ended"].is_true() || segment >= segments_;
    while (!ended) {
      if (run.stop().stop_requested()) return Ending::Stopped;
      const Instant asked = client_.now();
      const Result<Document> page = client_.call("Scan", Object(settings_.request)
                                                             .integer("Segment", segment)
                                                             .integer("TotalSegments", segments_)
                                                             .json("ExclusiveStartKey", after));
      if (!page) {
        if (!pace_.outlasts(page.error())) return fail(page.error());
        sleep_unless_stopped(run.stop(), pace_.poll());
        continue;
      }
      TRY(deliver((*page)["Items"], asked, run));
      const Value last = (*page)["LastEvaluatedKey"];
      ended = last.members().empty();
      after = ended ? "" : last.json();
      TRY(save(after, ended, run));
    }
    return Ending::Completed;
  }

 private:
  [[nodiscard]] bool is_snapshot() const { return table_.semantics.mode == config::Mode::Snapshot; }

  [[nodiscard]] std::string url() const { return "dynamodb://" + settings_.table_name; }

  // A missing table or a bad filter is the dataset's fault, not that of each of its tasks. This
  // also shows the service's clock before any item is given a time.
  [[nodiscard]] Status try_request() const {
    TRY(client_.call("Scan", Object(settings_.request).integer("Limit", 1)));
    return {};
  }

  Status deliver(Value items, Instant asked, TaskRun& run) const {
    Object members;
    members.text(origin::kOp, origin::kScan);
    const std::string uri = is_snapshot() ? url() : url() + "/" + run.task().id;
    Origin origin{.uri = uri, .members = members.members()};
    // A stream's times are whole seconds, and no change after this read may seem to precede it.
    // A snapshot needs no time, and without one an unchanged item lands as the same bytes.
    if (!is_snapshot())
      origin.time = dataset_.date ? start_of(*dataset_.date) : asked - asked % kSecond;
    for (const Value item : items.items()) {
      const std::string row = item_to_row(item, table_);
      run.count_bytes(row.size());
      TRY(add_item(row, item, table_, origin, run));
    }
    return {};
  }

  Status save(std::string_view after, bool ended, TaskRun& run) const {
    if (settings_.continuous) run.set_lag(0);
    return run.checkpoint(Object()
                              .integer("segment", kVersion)
                              .text("scan", scan_)
                              .integer("segments", segments_)
                              .json("after", after)
                              .json("ended", ended ? "true" : "")
                              .str());
  }

  const Dataset& dataset_;
  const config::Table& table_;
  Settings settings_;
  std::string scan_;  // It tells this table and filter from another.
  Client client_;
  Pace pace_;
  std::atomic<int64_t> segments_ = 0;
};

Result<Settings> read_settings(const Dataset& dataset) {
  Section& manifest = dataset.manifest;
  Settings settings;
  settings.table_name = dataset.read.required_text("tableName");
  settings.region = source_region(dataset);
  settings.segments =
      manifest.integer("numReaderTasks", 1, kMostSegments,
                       std::max<int64_t>(1, static_cast<int64_t>(dataset.concurrency)));
  settings.request.text("TableName", settings.table_name)
      .json("ConsistentRead", "true")
      .text("FilterExpression", manifest.text("readerFilterExpression"));
  for (const auto& [field, member] :
       {std::pair("expressionAttributeNames", "ExpressionAttributeNames"),
        {"expressionAttributeValues", "ExpressionAttributeValues"}}) {
    const config::Node* given = manifest.find(field);
    if (given == nullptr) continue;
    if (given->kind != config::Node::Table) {
      return fail(
          manifest.error(field, "is not an object",
                         R"(write names as {"#s": "state"}, values as {":n": {"N": "1"}})"));
    }
    if (!given->children.empty()) settings.request.json(member, json_of(*given));
  }
  settings.continuous = manifest.choice("dynamoDBReaderTaskStopCondition",
                                        {"SingleTableScan", "Continuous"}) == "Continuous";
  settings.rest =
      manifest.duration("dynamoDBReaderTaskContinuousPollFrequency").value_or(10 * kSecond);
  TRY(manifest.status());
  return settings;
}

}  // namespace

Result<std::unique_ptr<Connector>> open_scan(const ConnectorContext& context) {
  Settings settings = TRY(read_settings(context.dataset));
  if (!context.dataset.table) return fail(missing_write_connector(context.dataset));
  return std::make_unique<ScanConnector>(context, std::move(settings));
}

}  // namespace varve::ingest::streams
