// A folder with a lake, the table s/t, and a session over its history.
#pragma once

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <filesystem>

#include "base/hash.h"
#include "maintain/update.h"
#include "query/session.h"

namespace varve::query {

class Project {
 public:
  // `settings` is the table's section, and any that follow it.
  explicit Project(std::string_view settings)
      : session_(Session::open(workspace(settings), {}).value()) {}
  Project(const Project&) = delete;
  ~Project() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }

  [[nodiscard]] table::Workspace workspace(std::string_view settings) const {
    const auto text =
        fmt::format("lake = 'lake'\nhistory = 'history'\n[tables.'s/t']\n{}", settings);
    const auto config = config::parse_config({{config::kFileName, text}}, folder_).value();
    return {config, store::open_store(config.lake).value(),
            store::open_store(config.history).value()};
  }

  [[nodiscard]] Session& session() const { return *session_; }

  // Day 1 is 2020-01-01.
  void load(int day, std::string_view csv) const {
    const auto workspace = session_->workspace();
    const auto file = fmt::format("s/2020/01/{:02}/t.0.csv", day);
    ASSERT_TRUE(workspace->lake->put(file, csv, store::WriteMode::Create));
    const auto report = maintain::update_tables(*workspace, {}).value();
    ASSERT_TRUE(report.status() && !report.has_refusals());
  }

  // A line for each row, or else the whole error.
  [[nodiscard]] std::string ask(std::string_view sql, const Options& options = {}) const {
    const auto rows = session_->run(sql, options).and_then([](const Answer& answer) {
      return answer.rows->texts();
    });
    if (!rows) return rows.error().code + ": " + rows.error().text() + "; " + rows.error().hint;
    std::string text;
    for (const auto& row : *rows) {
      for (const auto& cell : row) text += cell.value_or("NULL") + " ";
      text.back() = '\n';
    }
    return text;
  }

 private:
  std::string folder_ = ::testing::TempDir() + "varve-test-" + random_uuid();
  std::unique_ptr<Session> session_;
};

}  // namespace varve::query
