// What the library promises beyond what the program shows: stops, progress and lifetimes.
#include "varve/project.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <thread>

#include "base/hash.h"

namespace varve {
namespace {

class Library : public ::testing::Test {
 protected:
  void SetUp() override {
    write("varve.toml", "lake = 'lake'\nhistory = 'history'\n[tables.'s/t']\nkey = ['id']\n");
    for (int day = 1; day <= 5; ++day)
      write(fmt::format("lake/s/2020/01/0{}/t.0.csv", day), fmt::format("id,v\n1,{}\n2,x\n", day));
  }
  void TearDown() override { std::filesystem::remove_all(folder_); }

  void write(const std::string& name, const std::string& text) const {
    std::filesystem::create_directories((folder_ / name).parent_path());
    std::ofstream(folder_ / name) << text;
  }

  [[nodiscard]] Project open() const { return Project::open(folder_).value(); }

  // Returns the rows as CSV, or else the error's code.
  static std::string csv(Result<Answer> answer) {
    if (!answer) return answer.error().code;
    std::string text(1000, '\0');
    std::FILE* file = fmemopen(text.data(), text.size(), "w");
    const Status written = std::move(*answer).write(Answer::Format::Csv, file);
    std::fclose(file);
    return written ? text.substr(0, text.find('\0')) : written.error().code;
  }

  const Question count_ = {.sql = "SELECT count(*) n FROM s.t__history"};

 private:
  std::filesystem::path folder_ = ::testing::TempDir() + "varve-test-" + random_uuid();
};

TEST_F(Library, ARunReportsItsProgressToTheEnd) {
  std::mutex mutex;
  uint64_t done = 0, total = 0;
  const auto note = [&](const Progress& progress) {
    const std::lock_guard lock(mutex);
    EXPECT_EQ(progress.subject, "s/t");
    done = std::max(done, progress.done);
    total = progress.total;
  };
  const RunReport report = open().run({}, {.progress = note}).value();
  EXPECT_TRUE(report.ok());
  EXPECT_EQ(report.tables.at(0).deliveries, 5);
  EXPECT_EQ(done, 65);
  EXPECT_EQ(total, 65);
}

TEST_F(Library, EveryLongCallReportsAPassToItsEnd) {
  const Project project = open();
  ASSERT_TRUE(project.run().value().ok());
  std::mutex mutex;
  std::vector<Progress> ends;
  const Control watched{.progress = [&](const Progress& progress) {
    const std::lock_guard lock(mutex);
    EXPECT_EQ(progress.subject, "s/t");
    EXPECT_LE(progress.done, progress.total);
    if (progress.done == progress.total) ends.push_back(progress);
  }};
  const auto passes = [&] { return std::exchange(ends, {}); };

  write("export.csv", "id,v\n1,9\n");
  ASSERT_TRUE(project.put({"export.csv", "s/t"}, watched));
  EXPECT_EQ(std::ranges::count(passes(), 9U, &Progress::total), 2);
  ASSERT_TRUE(project.publish({"s/t", {"published"}}, watched));
  EXPECT_FALSE(passes().empty());
  ASSERT_TRUE(project.erase({"s/t", {{"id", "1"}}, "asked"}, watched));
  EXPECT_TRUE(
      std::ranges::contains(passes(), 6U, &Progress::total));  // Six raw files are searched.
  ASSERT_TRUE(project.lift({"s/t", {{"id", "1"}}, "asked"}, watched));
  EXPECT_FALSE(passes().empty());
  write("varve.toml", "lake = 'lake'\nhistory = 'history'\n");
  ASSERT_TRUE(open().drop({"s/t", "done with"}, watched));
  EXPECT_FALSE(passes().empty());
}

TEST_F(Library, AnAnswerCountsTheRowsThatAreRead) {
  uint64_t rows = 0;
  const Control watched{.progress = [&](const Progress& progress) { rows = progress.done; }};
  EXPECT_EQ(csv(open().ask({.sql = "FROM range(3)"}, watched)), "range\n0\n1\n2\n");
  EXPECT_EQ(rows, 3);
}

TEST_F(Library, AStoppedRunIsNotOkAndTheNextGoesOn) {
  const Project project = open();
  std::stop_source stop;
  const RunReport stopped =
      project.run({}, {stop.get_token(), [&](const Progress&) { stop.request_stop(); }}).value();
  EXPECT_FALSE(stopped.ok());
  EXPECT_EQ(stopped.status().error_or(Error()).kind, ErrorKind::Stopped);
  EXPECT_TRUE(stopped.tables.at(0).refusals.empty());
  EXPECT_TRUE(project.run().value().ok());
  EXPECT_EQ(csv(project.ask(count_)), "n\n6\n");
}

TEST_F(Library, ACallThatIsStoppedBeforeItBeginsChangesNothing) {
  const Project project = open();
  ASSERT_TRUE(project.run().value().ok());
  std::stop_source stop;
  stop.request_stop();
  const Control stopped{stop.get_token()};
  EXPECT_EQ(project.erase({"s/t", {{"id", "1"}}, "asked"}, stopped).error().code, "stopped");
  EXPECT_EQ(project.compact({}, stopped).error().code, "stopped");
  EXPECT_EQ(project.verify({}, stopped).error().code, "stopped");
  EXPECT_EQ(csv(project.ask(count_)), "n\n6\n");
}

TEST_F(Library, AStopCancelsAQuery) {
  std::stop_source stop;
  const std::jthread stopper([&] { stop.request_stop(); });
  const Question endless{.sql = "SELECT sum(hash(range)) FROM range(1000000000000)"};
  const Status read = open().ask(endless, {stop.get_token()}).and_then([](Answer answer) {
    return std::move(answer).write(Answer::Format::Json, stdout);
  });
  EXPECT_EQ(read.error().kind, ErrorKind::Stopped);
  EXPECT_EQ(read.error().code, "cancelled");
}

TEST_F(Library, AnExceptionInACallbackIsAnError) {
  const auto complain = [](const Progress&) { throw std::runtime_error("no"); };
  EXPECT_EQ(open().run({}, {.progress = complain}).value().status().error().code, "internal");
}

TEST_F(Library, AStreamOutlivesItsProjectAndItsAnswer) {
  ASSERT_TRUE(open().run().value().ok());
  ArrowArrayStream stream;
  ASSERT_TRUE(open().ask(count_).value().to_arrow(&stream));
  ArrowSchema schema;
  ArrowArray batch;
  ASSERT_EQ(stream.get_schema(&stream, &schema), 0);
  ASSERT_EQ(stream.get_next(&stream, &batch), 0);
  stream.release(&stream);
  EXPECT_STREQ(schema.children[0]->name, "n");
  EXPECT_EQ(*static_cast<const int64_t*>(batch.children[0]->buffers[1]), 6);
  schema.release(&schema);
  batch.release(&batch);
}

TEST_F(Library, ThreadsShareAProject) {
  const Project project = open();
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      EXPECT_TRUE(project.run().value().ok());
      EXPECT_EQ(csv(project.ask(count_)), "n\n6\n");
    });
  }
}

TEST_F(Library, AQuestionSeesTheLatestCommit) {
  const Project project = open();
  ASSERT_TRUE(project.run().value().ok());
  EXPECT_EQ(csv(project.ask(count_)), "n\n6\n");
  ASSERT_EQ(project.erase({"s/t", {{"id", "1"}}, "asked"}).value().raw_files.size(), 5);
  EXPECT_EQ(csv(project.ask(count_)), "n\n1\n");
}

TEST_F(Library, AParametersTypeIsNoMoreThanAType) {
  const Question question{.sql = "SELECT $1", .parameters = {{"1", "INT), (SELECT 2"}}};
  EXPECT_EQ(csv(open().ask(question)), "bad-parameter");
}

}  // namespace
}  // namespace varve
