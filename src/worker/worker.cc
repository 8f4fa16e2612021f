#include "worker/worker.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/parallel.h"
#include "duck/errors.h"
#include "worker/confinement.h"

namespace varve::worker {
namespace {

// Planning makes many small objects, and keeping more of them at hand saves a tenth of a lookup.
constexpr const char* kEnvironment[] = {
    "GLIBC_TUNABLES=glibc.malloc.tcache_count=2000:glibc.malloc.mxfast=0", nullptr};

// This process holds each batch of a result whole.
constexpr uint64_t kLargestFrame = uint64_t{1} << 30;

}  // namespace

Error crashed(std::string_view how) {
  Error error = storage_error("query-crashed", fmt::format("the query's worker {}", how),
                              "if that happens again, write the query in another way");
  error.sqlstate = sqlstate::kInternal;
  return error;
}

Result<std::unique_ptr<Worker>> Worker::start(uint64_t memory) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return fail(crashed("cannot be connected to"));
  Descriptor own(ends[0]);
  const Descriptor other(ends[1]), nowhere(open("/dev/null", O_WRONLY | O_CLOEXEC));
  duck::SpillFolder folder;
  const bool may_spill = mkdir(folder.path().c_str(), S_IRWXU) == 0;
  Process process =
      TRY(Process::start({.command = {own_program("varve-worker"), fmt::to_string(memory),
                                      fmt::to_string(core_count()), may_spill ? folder.path() : ""},
                          .folder = "/",
                          .input = other.get(),
                          .output = nowhere.get(),
                          .errors = nowhere.get(),
                          .environment = kEnvironment}));
  const uint64_t largest = memory != 0 ? std::min(memory, kLargestFrame) : kLargestFrame;
  return std::unique_ptr<Worker>(
      new Worker(std::move(process), {std::move(own), largest}, std::move(folder)));
}

Worker::~Worker() { process_.reset(); }

Error Worker::explained(Error error) const {
  if (error.code != kLost) return error;
  const std::string ending = process_->ending(kSecond).value_or("stopped answering");
  return ending == fmt::format("exited with status {}", kExitOutOfMemory) ? duck::out_of_memory()
                                                                          : crashed(ending);
}

Status Worker::ask_to_analyse(std::string_view sql, const Deadline& deadline) {
  channel_.add(Frame::Analyse, sql);
  return channel_.send(deadline).transform_error(std::bind_front(&Worker::explained, this));
}

Status Worker::ask_to_run(const Job& job, const Deadline& deadline) {
  const auto send = [&](int file) {
    return channel_.send(deadline, file).transform_error(std::bind_front(&Worker::explained, this));
  };
  for (const auto& table : job.tables) {
    if (!tables_.emplace(table->id(), table).second) continue;
    channel_.add(Frame::Table, table->description());
    TRY(send(table->reopen().get()));
  }
  std::erase_if(tables_, [&](const auto& known) {
    const bool is_gone = known.second.expired();
    if (is_gone) channel_.add(Frame::Forget, bytes_of(known.first));
    return is_gone;
  });
  channel_.add(Frame::Run, job.pack());
  return send(-1);
}

Result<Frame> Worker::receive(const Deadline& deadline) {
  return channel_.receive(deadline).transform_error(std::bind_front(&Worker::explained, this));
}

}  // namespace varve::worker
