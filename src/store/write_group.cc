#include "store/write_group.h"

#include <sys/resource.h>

#include <algorithm>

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

}  // namespace

WriteGroup::WriteGroup(ObjectStore& store, size_t count)
    : store_(store),
      syncs_together_(count >= kFewestToSyncTogether && can_sync_together(store)),
      capacity_(syncs_together_ ? files_at_once() : kUploadsAtOnce) {}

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
