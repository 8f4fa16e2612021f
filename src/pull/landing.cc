#include "pull/landing.h"

#include <algorithm>

#include "base/parallel.h"
#include "onboard/put.h"
#include "pull/versions.h"

namespace varve::pull {
namespace {

// One file on its way.
struct Step {
  std::vector<Wanted>* part;  // The file is the first of these.
  bool is_new = false;        // Its bytes make a new version.
  Memory::Entry entry;
  uint64_t size = 0;
  std::optional<onboard::PutGroup::Copy> copy;
  Status status;
  bool was_tried = false;

  [[nodiscard]] const lake::File& file() const { return part->front().file; }
  [[nodiscard]] lake::FileName name() const {
    lake::FileName name = file().name;
    name.version = entry.version;
    return name;
  }
};

class Landing {
 public:
  Landing(const table::Workspace& workspace, Source& source, Versions versions, bool plan,
          Memory& memory, TablePull& report)
      : workspace_(workspace),
        source_(source),
        versions_(std::move(versions)),
        plan_(plan),
        memory_(memory),
        report_(report) {}

  // Each round takes the first file that every part still has.
  Status run(std::vector<std::vector<Wanted>> parts) {
    while (!parts.empty() && !gives_up()) {
      onboard::PutGroup group(workspace_, parts.size());
      for (size_t first = 0; first < parts.size() && !gives_up(); first += group.capacity()) {
        std::vector<Step> steps;
        for (size_t i = first; i < std::min(parts.size(), first + group.capacity()); ++i)
          steps.push_back({&parts[i]});
        prepare_all(steps, group, first, parts.size());
        finish(steps, group);
        for (Step& step : steps) record(step);
      }
      std::erase_if(parts, [](const std::vector<Wanted>& part) { return part.empty(); });
    }
    return check_not_stopped().and_then([&] { return failure_; });
  }

 private:
  // When one file after another fails, the source or the lake is down, and each might take long.
  static constexpr size_t kMostFailuresInARow = 3;

  [[nodiscard]] bool gives_up() const {
    return failures_in_a_row_ >= kMostFailuresInARow || !check_not_stopped();
  }

  void prepare_all(std::span<Step> steps, onboard::PutGroup& group, size_t done, size_t total) {
    const Call& call = Call::current();
    std::atomic<size_t> count = done;
    const auto prepare_one = [&](size_t i) -> Status {
      if (gives_up()) return {};
      // Progress counts bytes for a file that is long enough to wait for, and else files.
      constexpr uint64_t kLong = uint64_t{8} << 20;
      const bool counts_bytes = total == 1 || steps[i].file().object.size >= kLong;
      const CallScope scope(counts_bytes ? call : call.quiet());
      const Status& status = steps[i].status =
          without_exceptions([&] { return prepare(steps[i], group); });
      steps[i].was_tried = true;
      const bool is_down = !status && status.error().code != "file-changed" &&
                           status.error().kind != ErrorKind::NotFound;
      failures_in_a_row_ = is_down ? failures_in_a_row_ + 1 : 0;
      if (!counts_bytes) call.report(Progress::Unit::Items, ++count, total);
      return {};
    };
    // It can fail only for a stop, which run() tells of.
    const CallScope quiet(call.quiet());
    std::ignore = parallel_io(steps.size(), prepare_one, source_.concurrency());
  }

  // Fetches the file, and if it is new copies it to where it needs only to be finished.
  Status prepare(Step& step, onboard::PutGroup& group) {
    const store::ObjectInfo& object = step.file().object;
    const std::string part = part_of(step.file().name);
    const Memory::Entry known = memory_.find(step.part->front().id);
    const std::optional<uint64_t> last = memory_.last_version(part);
    const uint64_t next = std::max(versions_.next(part), last ? *last + 1 : 0);
    const bool is_first = next == 0 && known.checksum.empty();
    step.entry = {.part = part, .version = next};
    step.part->front().file.name.table = versions_.table_for(step.file().name);
    step.size = object.size;
    step.is_new = true;
    if (plan_ && is_first && !object.stamp.empty()) return {};

    const Fetched fetched = TRY(source_.fetch(object, known.stamp));
    std::string checksum = known.checksum;
    if (fetched.content) step.size = fetched.content->info().size;
    if (fetched.content && !is_first) checksum = TRY(store::checksum_of(*fetched.content));
    if (!is_first && checksum == known.checksum) {
      step.entry = known;
      step.is_new = false;
    } else if (const auto version = TRY(landed_as(step, checksum, last))) {
      step.entry = {.checksum = checksum, .part = part, .version = *version};
      step.is_new = false;
    } else if (!plan_) {
      step.copy = TRY(group.copy(*fetched.content, step.name()));
      step.entry.checksum = step.copy->checksum;
    }
    step.entry.stamp = fetched.stamp;
    return {};
  }

  // Finds the version that these bytes are already, if the memory has missed it: someone put the
  // file, a pull was killed, or the history came from a replica. Bytes that go back to those of an
  // earlier pull are a change like any other.
  Result<std::optional<uint64_t>> landed_as(const Step& step, const std::string& checksum,
                                            std::optional<uint64_t> last) const {
    std::vector<uint64_t> holding = TRY(versions_.holding(step.entry.part, step.size, checksum));
    std::erase_if(holding, [&](uint64_t version) { return version < last; });
    if (holding.empty()) return std::nullopt;
    return step.part->size() == 1 ? holding.back() : holding.front();
  }

  void finish(std::span<Step> steps, onboard::PutGroup& group) {
    std::vector<Step*> copied;
    std::vector<onboard::PutGroup::Copy> copies;
    for (Step& step : steps) {
      if (!step.copy) continue;
      copied.push_back(&step);
      copies.push_back(*std::move(step.copy));
    }
    const std::vector<Result<lake::Creation>> outcomes = group.finish(std::move(copies));
    for (size_t i = 0; i < copied.size(); ++i) {
      Step& step = *copied[i];
      if (!outcomes[i]) step.status = fail(outcomes[i].error());
      if (outcomes[i] == lake::Creation::AlreadyThere) step.is_new = false;
      if (outcomes[i] == lake::Creation::NameTaken) step.status = put_after_race(step);
    }
  }

  Status put_after_race(Step& step) {
    const Fetched fetched = TRY(source_.fetch(step.file().object, ""));
    ++step.entry.version;
    const onboard::PutResult put =
        TRY(onboard::put_file(workspace_, *fetched.content, step.name()));
    step.entry = {fetched.stamp, put.checksum, step.entry.part, put.name.version};
    step.is_new = put.added;
    return {};
  }

  void record(Step& step) {
    if (!step.was_tried) return;
    const std::string url = source_.url(step.file().object.key);
    if (!step.status) {
      note_failure(std::move(step.status).error().at(url));
      step.part->clear();
      return;
    }
    if (step.is_new) report_.added.push_back({url, step.name().key(), step.size});
    if (!step.is_new) ++report_.unchanged;
    memory_.remember(step.part->front().id, std::move(step.entry));
    step.part->erase(step.part->begin());
  }

  void note_failure(Error error) {
    if (error.code == "file-changed") {
      report_.warnings.push_back(data_error("unfinished-file", "it is still being written",
                                            "a later pull takes it once it is complete")
                                     .at(error.file));
    } else if (failure_) {
      failure_ = fail(std::move(error));
    } else {
      report_.warnings.push_back(std::move(error));
    }
  }

  const table::Workspace& workspace_;
  Source& source_;
  const Versions versions_;
  const bool plan_;
  Memory& memory_;
  TablePull& report_;
  Status failure_;
  std::atomic<size_t> failures_in_a_row_ = 0;
};

}  // namespace

Status land(const table::Workspace& workspace, const config::Table& table, Source& source,
            std::vector<std::vector<Wanted>> parts, bool plan, Memory& memory, TablePull& report) {
  if (parts.empty()) return {};
  return Landing(workspace, source, TRY(Versions::read(workspace, table)), plan, memory, report)
      .run(std::move(parts));
}

}  // namespace varve::pull
