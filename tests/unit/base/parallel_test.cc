#include "base/parallel.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <latch>
#include <map>

#include "base/hash.h"

namespace varve {
namespace {

TEST(ThreadPool, HandsAnExceptionBackAsAnError) {
  const Status status = parallel_for(100, [](size_t i) -> Status {
    if (i == 40) throw std::bad_alloc();
    return {};
  });
  ASSERT_FALSE(status);
  EXPECT_EQ(status.error().code, "out-of-memory");
}

TEST(ThreadPool, ReturnsTheFailureOfTheLowestStep) {
  ThreadPool pool(4);
  const CallScope scope({&pool});
  const Status status = parallel_for(1000, [](size_t i) -> Status {
    return i < 500 ? Status() : fail(data_error(std::to_string(i), "", ""));
  });
  EXPECT_EQ(status.error().code, "500");
}

TEST(ThreadPool, NestedLoopsShareItsCores) {
  ThreadPool pool(3);
  const CallScope scope({&pool});
  std::atomic<size_t> busy = 0, steps = 0;
  const auto inner = [&](size_t) {
    EXPECT_LE(++busy, 3);
    std::this_thread::yield();
    --busy;
    ++steps;
    return Status();
  };
  EXPECT_TRUE(parallel_for(20, [&](size_t) { return parallel_for(50, inner); }));
  EXPECT_EQ(steps, 1000);
}

TEST(ThreadPool, StepsThatWaitGetMoreThreadsThanThereAreCores) {
  ThreadPool pool(1);
  const CallScope scope({&pool});
  std::latch all_begun(8);
  const auto step = [&](size_t) {
    all_begun.arrive_and_wait();
    return Status();
  };
  EXPECT_TRUE(parallel_io(8, step, 8));
}

TEST(ThreadPool, AStopEndsALoopBeforeItsNextStep) {
  ThreadPool pool(1);
  std::stop_source stop;
  const CallScope scope({.pool = &pool, .stop = stop.get_token()});
  size_t steps = 0;
  const Status status = parallel_for(100, [&](size_t) {
    if (++steps == 3) stop.request_stop();
    return Status();
  });
  EXPECT_EQ(status.error().kind, ErrorKind::Stopped);
  EXPECT_EQ(steps, 3);
}

std::optional<size_t> quota_with(const std::map<std::string, std::string>& files) {
  const std::filesystem::path root = ::testing::TempDir() + "varve-test-" + random_uuid();
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text << "\n";
  }
  const std::optional<size_t> cores = cores_in_quota(root);
  std::filesystem::remove_all(root);
  return cores;
}

TEST(Cores, TheLowestQuotaOfAnyCgroupAboveHoldsAndIsRoundedUp) {
  EXPECT_EQ(quota_with({{"proc/self/cgroup", "0::/pod/box"},
                        {"sys/fs/cgroup/pod/cpu.max", "250000 100000"},
                        {"sys/fs/cgroup/pod/box/cpu.max", "800000 100000"}}),
            3);
  EXPECT_EQ(quota_with({{"proc/self/cgroup", "4:cpu,cpuacct:/docker/a1\n3:memory:/docker/a1"},
                        {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "50000"},
                        {"sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000"}}),
            1);
  EXPECT_EQ(quota_with({{"proc/self/cgroup", "0::/"}, {"sys/fs/cgroup/cpu.max", "max 100000"}}),
            std::nullopt);
}

}  // namespace
}  // namespace varve
