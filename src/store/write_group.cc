#include "store/write_group.h"

#include <fcntl.h>
#include <sys/resource.h>

#include <algorithm>

#include "base/descriptor.h"
#include "base/parallel.h"
#include "store/local_store.h"

namespace varve::store {
namespace {

// Syncing a whole disk also waits for other programs' writes, which a few files would not repay.
constexpr size_t kFewestToSyncTogether = 16;

// A writer to S3 holds a part of its object in memory.
constexpr size_t kUploadsAtOnce = 8;

size_t files_at_once() {
  constexpr rlim_t kMost = 4096;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return std::clamp<rlim_t>(limit.rlim_cur / 3, 1, kMost);
}

// Each time that the table of open files doubles, a process with several threads stands still for
// some milliseconds. This makes it grow once.
void make_room_for_files(size_t count) {
  constexpr size_t kOthers = 64;
  const Descriptor any(::open("/", O_PATH | O_CLOEXEC));
  const Descriptor highest(fcntl(any.get(), F_DUPFD_CLOEXEC, static_cast<int>(count + kOthers)));
}

}  // namespace

WriteGroup::WriteGroup(ObjectStore& store, size_t count)
    : store_(store),
      syncs_together_(count >= kFewestToSyncTogether && can_sync_together(store)),
      capacity_(syncs_together_ ? files_at_once() : kUploadsAtOnce) {
  if (syncs_together_) make_room_for_files(std::min(count, capacity_));
}

Result<std::unique_ptr<ObjectWriter>> WriteGroup::write(std::string_view key) {
  return syncs_together_ ? write_unsynced(store_, key) : store_.write(key, WriteMode::Create);
}

std::vector<Status> WriteGroup::finish(std::span<ObjectWriter* const> writers) {
  const CallScope to_the_end(Call::current().resources());
  if (syncs_together_) return finish_together(writers);
  std::vector<Status> outcomes(writers.size());
  const auto finish_one = [&](size_t i) -> Status {
    outcomes[i] = writers[i]->finish();
    return {};
  };
  const Status all = parallel_io(writers.size(), finish_one, store_.concurrency());
  return all ? outcomes : std::vector(writers.size(), all);
}

}  // namespace varve::store
