#include "ingest/files/spark_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/json.h"
#include "base/text.h"
#include "ingest/row_check.h"
#include "store/local_store.h"
#include "tasks/spark.h"

namespace varve::ingest {
namespace {

using tasks::State;

// spark_driver.py uses the same two prefixes.
constexpr std::string_view kErrorRecord = R"({"_origin_error":)";
constexpr std::string_view kFailure = R"({"_origin_failure":)";

// A reducer's task covers the lines between it and the reducer before.
constexpr std::string_view kReducer = "(reducer ";

bool is_reducer(std::string_view id) { return id.starts_with(kReducer) && id.ends_with(')'); }

bool is_row(std::string_view line) {
  return !line.starts_with(kErrorRecord) && !line.starts_with(kFailure);
}

// Reads the lines of the file in which the job has left a task's result.
OpenedParser open_result(const std::string& path) {
  return parse_lines(TRY(Input::open(TRY(store::open_local_store("")->open(path.substr(1))))),
                     true);
}

Result<load::OpenFile> result_rows(const std::string& path, formats::Evidence dialects) {
  const std::shared_ptr<Parser> lines = TRY(open_result(path));
  const auto next = [lines](std::vector<std::string>& documents) -> Result<Next> {
    Record record;
    if (TRY(lines->next(record)) == Next::End) return Next::End;
    if (is_row(record.raw)) documents.push_back(std::move(record.raw));
    return Next::Ready;
  };
  return open_documents(next, dialects);
}

// One Spark job does all the tasks that wait, and each lands its result as that comes. Spark keeps
// no order among rows, so a task has no checkpoint short of its end.
class SparkConnector final : public Connector {
 public:
  SparkConnector(FileSource source, const ConnectorContext& context, std::string mapper,
                 std::string reducer)
      : source_(std::move(source)),
        dataset_(context.dataset),
        options_{"varve ingest " + dataset_.name,
                 context.master,
                 context.workspace.config,
                 {dataset_.file}},
        mapper_(std::move(mapper)),
        reducer_(std::move(reducer)) {}

  [[nodiscard]] Traits traits() const override { return {.threads = 1, .url = source_.url("")}; }

  Result<Plan> plan(const tasks::Tasks& known, bool /*first*/) override {
    Plan plan = TRY(source_.plan(known));
    if (!reducer_.empty()) std::erase_if(plan.drop, is_reducer);
    std::map<std::string_view, bool> listed;  // It says whether the ledger has each line.
    for (const Plan::NewTask& task : plan.add) listed[task.id] = false;

    std::vector<std::string> lines;
    for (const tasks::Task& task : known) {
      const bool waits = task.state != State::Completed || task.error_code == kDropped;
      if (is_reducer(task.id)) {
        if (waits) expect(task.id, lines);
        lines.clear();
      } else if (const auto line = listed.find(task.id); line != listed.end()) {
        line->second = true;
        lines.push_back(task.id);
        if (waits) expect(task.id, task.id);
      }
    }
    for (const Plan::NewTask& task : plan.add) {
      if (!listed[task.id]) expect(task.id, lines.emplace_back(task.id));
    }
    if (reducer_.empty() || lines.empty()) return plan;
    const auto earlier = std::ranges::count_if(known, is_reducer, &tasks::Task::id);
    expect(plan.add.emplace_back(fmt::format("{}{})", kReducer, earlier + 1)).id, lines);
    return plan;
  }

  Result<Ending> run(TaskRun& run) override {
    const std::string& id = run.task().id;
    const formats::Evidence dialects = is_reducer(id) ? 0 : TRY(source_.open_line(id)).dialects;
    if (!numbers_.contains(id)) {
      return fail(data_error("spark-sql", "the task was added after this job was planned",
                             "run it with `varve redrive`"));
    }
    if (!job_) {
      const Json work = {{"command", {"ingest", dataset_.file}},
                         {"mapper", mapper_},
                         {"reducer", reducer_},
                         {"tasks", work_}};
      job_ = TRY(tasks::SparkJob::start(options_, json_text(work)));
    }
    const std::string path = TRY(job_->wait_for(std::to_string(numbers_[id]), run.stop()));
    if (numbers_[id] + 1 == work_.size()) job_->finish();
    const std::string uri = is_reducer(id) ? id : source_.url(id);
    const auto reopen = [path, dialects] { return result_rows(path, dialects); };
    run.respell_with(
        std::make_shared<Speller>(source_.rules(), Speller::Source::Documents, reopen, uri));
    const auto lines = TRY(open_result(path));
    uint64_t row = 0;
    for (Record record; TRY(lines->next(record)) == Next::Ready;) {
      TRY(is_row(record.raw) ? run.add(record.raw, {uri, std::to_string(++row)})
                             : complain(run, record.raw));
    }
    return Ending::Completed;
  }

 private:
  void expect(const std::string& id, Json work) {
    numbers_[id] = work_.size();
    work_.push_back(std::move(work));
  }

  static Status complain(TaskRun& run, std::string_view line) {
    const Json said = TRY(parse_json(line)).front();
    if (line.starts_with(kFailure)) {
      return fail(data_error("spark-sql", said.get<std::string>(),
                             "mend the mapper, the reducer or the file, then `varve redrive`"));
    }
    const auto text = [&](const char* name) { return said.value(name, ""); };
    return run.reject(text("record"),
                      {.uri = text("uri"), .offset = text("offset"), .end = text("end")},
                      data_error(text("code"), text("message"), ""));
  }

  FileSource source_;
  const Dataset& dataset_;
  tasks::SparkOptions options_;
  std::string mapper_;
  std::string reducer_;
  Json work_ = Json::array();  // It holds a mapper's line, or the list of a reducer's lines.
  std::map<std::string, size_t> numbers_;
  std::unique_ptr<tasks::SparkJob> job_;
};

}  // namespace

Result<std::unique_ptr<Connector>> spark_connector(FileSource source,
                                                   const ConnectorContext& context) {
  Section& read = context.dataset.read;
  std::string mapper = read.required_text("mapper"), reducer = read.text("reducer");
  TRY(read.status());
  return std::make_unique<SparkConnector>(std::move(source), context, std::move(mapper),
                                          std::move(reducer));
}

Status print_line(const FileSource& source, std::string_view line,
                  const std::function<void(std::string_view)>& print) {
  const OpenLine open = TRY(source.open_line(line));
  RowCheck check(nullptr);
  for (Record record;;) {
    Result<Next> more = open.parser->next(record);
    if (!more) return fail(place_in(std::move(more).error(), open.urls.front()));
    if (*more == Next::End) return {};
    const auto object = record.status.and_then([&] { return check.admit(record.text()); });
    if (object) {
      print(*object);
      continue;
    }
    // This fails the mapper, and with it a reducer that would go on without the record.
    if (source.reader() == ReaderType::Spark && source.dataset().feeds_snapshot()) {
      return fail(
          spoils_snapshot(object.error(), {open.urls[record.file], std::to_string(record.offset)}));
    }
    const Json error = {
        {"uri", open.urls[record.file]},     {"offset", std::to_string(record.offset)},
        {"end", std::to_string(record.end)}, {"code", object.error().code},
        {"message", object.error().message}, {"record", record.text()}};
    print(fmt::format("{}{}}}", kErrorRecord, json_text(error)));
  }
}

}  // namespace varve::ingest
