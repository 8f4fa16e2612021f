// Fails store call N, for every N and in every way. Afterwards the table must be as it was or as it
// was to be, whole, and a second try must finish the work.
#include <fmt/format.h>

#include "maintain/archive.h"
#include "maintain/clean.h"
#include "maintain/compact.h"
#include "maintain/erase.h"
#include "maintain/retain.h"
#include "maintain/world.h"

namespace varve::testing {
namespace {

using Action = std::function<Status(World&)>;
using Check = std::function<void(World&)>;

// Snappy cannot shorten it, so it shows in a file's bytes.
constexpr std::string_view kSecret = "zq7xk2w9";

Status compact(World& world) {
  auto table = TRY(table::Table::open(world.history, world.settings().name));
  TRY(maintain::compact(table, maintain::Effort::Full));
  TRY(maintain::clean_up(table, 0));
  return {};
}

Status erase(World& world) {
  const maintain::Erasure job{{{"id", std::string(kSecret)}}, "asked"};
  const maintain::Erased erased = TRY(maintain::erase(world.workspace, world.settings(), job));
  return erased.unfinished.empty() ? Status() : fail(erased.unfinished.front());
}

Status retain(World& world) {
  auto table = TRY(table::Table::open(world.history, world.settings().name));
  TRY(maintain::drop_expired(table, start_of(3), system_now()));
  return {};
}

// Two loads, so that there are amendments.
World loaded(std::string settings = "key = ['id']\nmax_deleted = 1.0") {
  World world(std::move(settings));
  world.deliver(1, fmt::format("id,v\n1,a\n2,a\n{},a\n", kSecret));
  EXPECT_TRUE(succeeds(world.load()));
  world.deliver(3, fmt::format("id,v\n1,b\n3,a\n{},b\n", kSecret));
  EXPECT_TRUE(succeeds(world.load()));
  return world;
}

void deliver_more(World& world) {
  world.deliver(2, "id,v\n1,late\n2,a\n");
  world.deliver(3, "id,v\n1,corrected\n3,a\n", 1);
  world.deliver(4, "id,v\n1,corrected\n4,a\n");
}

// What a faulty attempt left, but for the random names of new data files. Most calls only read, so
// many attempts leave the same, and judging one of them judges all.
std::multiset<std::string> outline(const World& start, const World& world, bool succeeded) {
  std::multiset<std::string> lines = {succeeded ? "succeeded" : "failed"};
  int number = 0;
  for (const auto store :
       {&World::lake, &World::history, &World::replica_lake, &World::replica_history}) {
    ++number;
    const auto& before = (start.*store)->objects();
    for (const auto& [key, object] : (world.*store)->objects()) {
      const auto old = before.find(key);
      const bool random = old == before.end() && key.contains("kind=");
      const bool same = old != before.end() && old->second.bytes == object.bytes;
      lines.insert(
          fmt::format("{} {} {}", number, random ? key.substr(0, key.rfind('/')) : key, same));
    }
  }
  return lines;
}

class Sweep : public ::testing::TestWithParam<Fault> {
 protected:
  static void sweep(const World& start, const Action& action, const Check& when_done = nullptr) {
    World done = start.fork();
    ASSERT_TRUE(succeeds(action(done)));
    const auto before = state(start), after = state(done);

    std::set<std::multiset<std::string>> seen;
    for (size_t call = 0; !HasFailure(); ++call) {
      SCOPED_TRACE(fmt::format("call {}", call));
      World world = start.fork();
      world.faults->arm(GetParam(), call);
      const Status status = action(world);
      const bool struck = world.faults->struck();
      world.recover(GetParam());

      if (struck && !seen.insert(outline(start, world, status.has_value())).second) continue;
      const auto now = state(world);
      for (size_t copy = 0; copy < now.size(); ++copy) {
        EXPECT_TRUE(now[copy] == after[copy] || (!status && now[copy] == before[copy]))
            << "copy " << copy;
      }
      EXPECT_TRUE(is_whole(world.history));
      EXPECT_TRUE(is_whole(world.replica_history));
      if (status && when_done) when_done(world);

      ASSERT_TRUE(succeeds(action(world)));
      EXPECT_EQ(state(world), after);
      if (when_done) when_done(world);
      if (struck) continue;
      EXPECT_GT(call, 10);
      break;
    }
  }

  static std::vector<std::vector<std::multiset<std::string>>> state(const World& world) {
    return {all_answers(world.history), all_answers(world.replica_history)};
  }
};

TEST_P(Sweep, FirstLoad) {
  World world;
  deliver_more(world);
  sweep(world, &World::load);
}

TEST_P(Sweep, LateCorrectedAndNewDays) {
  for (const char* mode :
       {"key = ['id']\nmax_deleted = 1.0", "key = ['id']\nmode = 'changes'", "mode = 'append'"}) {
    World world = loaded(mode);
    deliver_more(world);
    sweep(world, &World::load);
  }
}

// The caches that a fault leaves must not mislead the load after.
TEST_P(Sweep, TwoLoadsInARow) {
  World start = loaded();
  start.deliver(4, "id,v\n1,c\n3,a\n");
  const auto next_day = [](World& world) {
    World later = world.fork();
    later.deliver(5, "id,v\n1,b\n3,a\n");
    ASSERT_TRUE(succeeds(later.load()));
    const auto found = versions(later.history);
    EXPECT_TRUE(found.contains("1 b [5, )") && found.contains("1 c [4, 5)") &&
                found.contains("3 a [3, )"));
  };
  sweep(start, &World::load, next_day);
}

TEST_P(Sweep, CompactionAndCleanUp) {
  const World start = loaded();
  const auto answers = all_answers(start.history);
  sweep(start, compact, [&](World& world) {
    EXPECT_EQ(all_answers(world.history), answers);
    EXPECT_TRUE(world.table().files({table::Content::Amendments}).empty());
  });
}

TEST_P(Sweep, Retention) { sweep(loaded(), retain); }

TEST_P(Sweep, Erasure) {
  World start = loaded();
  ASSERT_TRUE(succeeds(start.replicate()));
  ASSERT_TRUE(holds_bytes(*start.replica_history, kSecret));
  sweep(start, erase, [](World& world) {
    EXPECT_FALSE(holds_bytes(*world.history, kSecret));
    EXPECT_FALSE(holds_bytes(*world.replica_history, kSecret));
  });
}

TEST_P(Sweep, ReplicationOfOneLoad) {
  World start = loaded();
  ASSERT_TRUE(succeeds(start.replicate()));
  deliver_more(start);
  ASSERT_TRUE(succeeds(start.load()));
  sweep(start, &World::replicate, [](World& world) {
    EXPECT_EQ(all_answers(world.replica_history), all_answers(world.history));
    EXPECT_EQ(world.replica_lake->objects().size(), world.lake->objects().size());
  });
}

TEST_P(Sweep, ReplicationPastCommitsWhoseFilesAreGone) {
  for (const bool first_copy : {true, false}) {
    World start = loaded();
    if (!first_copy) ASSERT_TRUE(succeeds(start.replicate()));
    deliver_more(start);
    ASSERT_TRUE(succeeds(start.load()));
    ASSERT_TRUE(succeeds(compact(start)));
    sweep(start, &World::replicate, [](World& world) {
      const table::Table table = world.table();
      for (int64_t version = 0; version <= table.snapshot().version; ++version) {
        EXPECT_TRUE(world.replica_history->objects().contains(table.log().key(version)));
      }
    });
  }
}

TEST_P(Sweep, Archiving) {
  const World start = loaded();
  const auto archive = [](World& world) -> Status {
    const auto files = TRY(table::list_raw_files(world.settings(), *world.lake));
    TRY(maintain::archive(world.workspace, world.settings(), files,
                          {4, {{"/cold"}, world.replica_lake}}));
    return {};
  };
  sweep(start, archive, [&](World& world) {
    for (const auto& [key, object] : start.lake->objects())
      EXPECT_EQ(world.replica_lake->get(key), *object.bytes);
  });
}

Status load_and_replicate(World& world) {
  return world.load().and_then([&] { return world.replicate(); });
}

void expect_moved(World& world) {
  for (const auto& store : {world.history, world.replica_history}) {
    EXPECT_TRUE(store->list("s/t/", "").value().empty());
    const delta::Log log(*store, "s/u/");
    for (int64_t version = log.latest().value().version; version >= 0; --version)
      EXPECT_TRUE(store->objects().contains(log.key(version)));
  }
}

World about_to_be_renamed() {
  World world = loaded();
  EXPECT_TRUE(succeeds(world.replicate()));
  world.rename_table();
  return world;
}

TEST_P(Sweep, RenamingATable) { sweep(about_to_be_renamed(), load_and_replicate, expect_moved); }

INSTANTIATE_TEST_SUITE_P(Faults, Sweep,
                         ::testing::Values(Fault::Once, Fault::ForGood, Fault::LostReply,
                                           Fault::LastWord, Fault::FullDisk, Fault::PowerCut));

// Runs all of `other` just before call N of `action`, for every N.
void interleave(const World& start, const Action& action, const Action& other, const Check& check) {
  for (size_t call = 0; !::testing::Test::HasFailure(); ++call) {
    SCOPED_TRACE(fmt::format("call {}", call));
    World world = start.fork();
    world.faults->interleave(call, [&] { EXPECT_TRUE(succeeds(other(world))); });
    EXPECT_TRUE(succeeds(action(world)));
    if (!world.faults->struck()) break;
    world.faults->disarm();
    EXPECT_TRUE(is_whole(world.history));
    EXPECT_TRUE(is_whole(world.replica_history));
    check(world);
  }
}

// The result must be that of one after the other, whichever is interrupted.
void race(const Action& a, const Action& b, const Check& check = nullptr) {
  World start = loaded();
  ASSERT_TRUE(succeeds(start.replicate()));
  deliver_more(start);
  World in_turn = start.fork();
  ASSERT_TRUE(succeeds(a(in_turn)) && succeeds(b(in_turn)));
  const auto expected = versions(in_turn.history);
  const auto same = [&](World& world) {
    EXPECT_EQ(versions(world.history), expected);
    if (check) check(world);
  };
  interleave(start, a, b, same);
  interleave(start, b, a, same);
}

void expect_erased(World& world) {
  EXPECT_FALSE(holds_bytes(*world.history, kSecret));
  EXPECT_FALSE(holds_bytes(*world.replica_history, kSecret));
}

TEST(Race, RenameAndRename) {
  World start = about_to_be_renamed();
  deliver_more(start);
  World alone = start.fork();
  ASSERT_TRUE(succeeds(load_and_replicate(alone)));
  interleave(start, load_and_replicate, load_and_replicate, [&](World& world) {
    EXPECT_EQ(all_answers(world.history), all_answers(alone.history));
    expect_moved(world);
  });
}

TEST(Race, RenameAndErasure) {
  interleave(about_to_be_renamed(), load_and_replicate, erase, expect_erased);
}

TEST(Race, LoadAndLoad) { race(&World::load, &World::load); }
TEST(Race, LoadAndCompactionWithNoGrace) { race(&World::load, compact); }
TEST(Race, LoadAndErasure) { race(&World::load, erase, expect_erased); }
TEST(Race, CompactionAndCompaction) { race(compact, compact); }
TEST(Race, CompactionAndErasure) { race(compact, erase, expect_erased); }
TEST(Race, ReplicationAndErasure) {
  race([](World& world) { return compact(world).and_then([&] { return world.replicate(); }); },
       erase, expect_erased);
}

}  // namespace
}  // namespace varve::testing
