#include "maintain/verify.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/parallel.h"
#include "base/text.h"
#include "maintain/invariants.h"
#include "maintain/rewrite.h"
#include "replica/mirror.h"
#include "table/ledger.h"

namespace varve::maintain {
namespace {

Error damage(std::string code, std::string message, std::string url) {
  return data_error(std::move(code), std::move(message),
                    "`varve verify --repair` mends it from a replica that has it whole")
      .at(std::move(url));
}

class Verifier {
 public:
  explicit Verifier(const Verification& job)
      : job_(job), store_(*job.history), log_(store_, job.name.text() + "/") {}

  Result<Verified> run() {
    TRY(check_log());
    if (!result_.whole() && !table::Table::open(job_.history, job_.name)) return result_;
    table::Table table = TRY(table::Table::open(job_.history, job_.name));
    if (job_.primary) TRY(check_end(table));
    TRY(table::retry_on_conflict(table, [&] { return check_contents(table); }));
    return result_;
  }

 private:
  enum class Repair { Done, Impossible };

  // Records damage, and calls `mend` if the job is to repair.
  Status found(Error error, const std::function<Result<Repair>()>& mend = nullptr) {
    const bool mended = job_.repair && mend && TRY(mend()) == Repair::Done;
    result_.damage.push_back({std::move(error), mended});
    return {};
  }

  // Damage is kept as a value; any other failure is passed on.
  template <class T>
  static Result<Result<T>> apart(Result<T> result) {
    if (!result && result.error().kind != ErrorKind::Data) return fail(std::move(result).error());
    return Result<Result<T>>(std::in_place, std::move(result));
  }

  Status check_log() {
    Result<delta::Snapshot> checkpoint = TRY(apart(log_.read_checkpoint()));
    const int64_t last = TRY(log_.last_version(checkpoint ? checkpoint->version : -1));
    std::vector<Result<delta::Commit>> commits(last + 1);
    const auto read = [&](size_t i) -> Status {
      commits[i] = TRY(apart(log_.read(static_cast<int64_t>(i))));
      return {};
    };
    TRY(parallel_io(commits.size(), read, store_.concurrency()));
    result_.commits = commits.size();
    for (int64_t version = 0; version <= last; ++version) TRY(check_commit(commits, version));
    if (!result_.whole()) return {};

    delta::Snapshot snapshot;
    for (const Result<delta::Commit>& commit : commits) {
      apply(*commit, snapshot);
      if (checkpoint && checkpoint->version == snapshot.version && !agree(*checkpoint, snapshot)) {
        checkpoint = fail(damage("damaged-checkpoint", "the checkpoint differs from the commits",
                                 store_.url(log_.key(snapshot.version))));
      }
    }
    if (checkpoint) return {};
    return found(checkpoint.error(), [&]() -> Result<Repair> {
      if (snapshot.version < 0) return Repair::Impossible;
      TRY(log_.write_checkpoint(snapshot));
      return Repair::Done;
    });
  }

  static bool agree(const delta::Snapshot& a, const delta::Snapshot& b) {
    const auto path = &delta::DataFile::path;
    return a.token == b.token && a.counters == b.counters &&
           a.metadata.configuration == b.metadata.configuration &&
           std::ranges::equal(a.files, b.files, {}, path, path);
  }

  Status check_commit(std::vector<Result<delta::Commit>>& commits, int64_t version) {
    const auto follows = [&](const delta::Commit& commit) {
      if (version == 0) return commit.parent.empty();
      return !commits[version - 1] || commit.parent == commits[version - 1]->token;
    };
    const auto leads = [&](const delta::Commit& commit) {
      const bool has_next = version + 1 < std::ssize(commits) && commits[version + 1];
      return !has_next || commits[version + 1]->parent == commit.token;
    };
    Result<delta::Commit>& commit = commits[version];
    if (commit && (commit->token.empty() || !follows(*commit))) {
      commit = fail(damage("damaged-log", "the commit does not follow from the one before it",
                           store_.url(log_.key(version))));
    }
    if (commit) return {};
    return found(commit.error(), [&]() -> Result<Repair> {
      for (const auto& other : job_.others) {
        const Result<std::string> text = delta::Log(*other, job_.name.text() + "/").text(version);
        Result<delta::Commit> copy = text.and_then(delta::parse_commit);
        if (!copy || copy->token.empty() || !follows(*copy) || !leads(*copy)) continue;
        TRY(store_.put(log_.key(version), *text, store::WriteMode::Replace));
        commit = std::move(copy);
        return Repair::Done;
      }
      return Repair::Impossible;
    });
  }

  // A log that has lost its last commits looks whole. Only another copy can show the loss.
  Status check_end(table::Table& table) {
    for (const auto& other : job_.others) {
      Result<table::Table> copy = table::Table::open(other, job_.name);
      if (!copy || copy->snapshot().version <= table.snapshot().version) continue;
      TRY(table.refresh());
      const int64_t lost = copy->snapshot().version - table.snapshot().version;
      if (lost <= 0) continue;
      const auto mend = [&]() -> Result<Repair> {
        replica::Copied copied;
        const bool done = TRY(apart(replica::mirror(*copy, job_.history, copied))).has_value();
        TRY(table.refresh());
        return done ? Repair::Done : Repair::Impossible;
      };
      TRY(found(damage("lost-commits",
                       fmt::format("the log lacks {} that {} has", counted(lost, "commit"),
                                   other->url("")),
                       store_.url(log_.key(table.snapshot().version + 1))),
                mend));
    }
    return {};
  }

  Result<Status> check_file(const table::Table& table, const delta::DataFile& file) const {
    const std::string key = table.key(file.path);
    const auto fault = [&](const char* code, std::string message) {
      return Result<Status>(std::in_place, fail(damage(code, std::move(message), store_.url(key))));
    };
    const auto object = store_.open(key);
    if (!object && object.error().kind != ErrorKind::NotFound) return fail(object.error());
    if (!object) return fault("missing-file", "the data file is missing");
    if (const uint64_t size = (*object)->info().size; size != file.size) {
      return fault("damaged-file",
                   fmt::format("the data file has {} bytes, and the log says {}", size, file.size));
    }
    if (TRY(store::checksum_of(**object)) == replica::checksum_tag(file))
      return Result<Status>(std::in_place);
    return fault("damaged-file", "the data file does not match its checksum");
  }

  Result<Repair> mend_file(const table::Table& table, const delta::DataFile& file) const {
    for (const auto& other : job_.others) {
      if (replica::copy_data_file(*other, table.key(file.path), table, file)) return Repair::Done;
    }
    return Repair::Impossible;
  }

  Status check_contents(const table::Table& table) {
    const std::vector<delta::DataFile>& files = table.snapshot().files;
    std::vector<Status> states(files.size());
    const auto check = [&](size_t i) -> Status {
      states[i] = TRY(check_file(table, files[i]));
      return {};
    };
    TRY(parallel_io(files.size(), check, std::max(core_count(), store_.concurrency())));
    result_.files = files.size();
    result_.bytes = table::total_bytes(files);

    bool readable = std::ranges::all_of(states, &Status::has_value);
    if (!readable) readable = TRY(report_files(table, states)) == Repair::Done;
    return readable ? check_rows(table) : Status();
  }

  // The repair counts as done only if every file was mended.
  Result<Repair> report_files(const table::Table& table, std::span<const Status> states) {
    table::Table latest = table;
    TRY(latest.refresh());
    const std::vector<delta::DataFile>& files = table.snapshot().files;
    for (size_t i = 0; i < files.size(); ++i) {
      if (states[i] ||
          std::ranges::contains(latest.snapshot().files, files[i].path, &delta::DataFile::path))
        continue;
      return fail(
          {ErrorKind::Conflict, "commit-conflict", "the table keeps changing", "run again"});
    }
    bool all = true;
    for (size_t i = 0; i < files.size(); ++i) {
      if (states[i]) continue;
      TRY(found(states[i].error(), [&] { return mend_file(table, files[i]); }));
      all &= result_.damage.back().mended;
    }
    return all ? Repair::Done : Repair::Impossible;
  }

  Status check_rows(const table::Table& table) {
    if (const auto ledger = TRY(apart(table::read_ledger(table))); !ledger)
      TRY(found(ledger.error()));
    const auto broken = TRY(apart(broken_invariants(table)));
    for (const Error& error : broken ? *broken : std::vector{broken.error()}) TRY(found(error));
    return {};
  }

  const Verification& job_;
  store::ObjectStore& store_;
  delta::Log log_;
  Verified result_;
};

}  // namespace

bool Verified::whole() const { return std::ranges::all_of(damage, &Damage::mended); }

Result<Verified> verify(const Verification& job) { return Verifier(job).run(); }

}  // namespace varve::maintain
