// Varve's main job from C++: deliver two days, load them, correct one, and ask about both times.
//
// usage: embed FOLDER    The folder must be new or empty.
#include <varve/project.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>

namespace {

constexpr const char* kSettings = R"toml(lake = "lake"
history = "history"

[tables."acme/bonds"]
key = ["isin"]
columns = { price = "decimal(12,2)" }
)toml";

varve::Status deliver(const varve::Project& project, const std::filesystem::path& folder,
                      const char* day, const char* rows) {
  std::ofstream(folder / "export.csv") << "isin,price\n" << rows;
  const varve::PutReport put = VARVE_TRY(
      project.put({.file = "export.csv", .table = "acme/bonds", .day = varve::parse_day(day)}));
  std::cout << "put " << put.file << '\n';
  return {};
}

// A refusal is no failure of the call, so look at the report.
varve::Result<varve::TableReport> load(const varve::Project& project) {
  varve::TableReport table = VARVE_TRY(project.run()).tables.front();
  if (!table.status) return varve::fail(table.status.error());
  if (!table.refusals.empty()) return varve::fail(table.refusals.front().error);
  std::cout << table.inserted << " inserted, " << table.updated << " updated\n";
  return table;
}

// Any Arrow library can take the stream over. This reads it with none.
varve::Result<int64_t> count_rows(varve::Answer answer) {
  ArrowArrayStream stream;
  VARVE_TRY(std::move(answer).to_arrow(&stream));
  varve::Result<int64_t> rows = 0;
  for (ArrowArray batch;; batch.release(&batch)) {
    if (stream.get_next(&stream, &batch) != 0) {
      rows = varve::fail(varve::data_error("query", stream.get_last_error(&stream), ""));
      break;
    }
    if (batch.release == nullptr) break;
    *rows += batch.length;
  }
  stream.release(&stream);
  return rows;
}

varve::Status tell_story(const std::filesystem::path& folder) {
  std::filesystem::create_directories(folder);
  std::ofstream(folder / "varve.toml") << kSettings;
  const varve::Project project = VARVE_TRY(varve::Project::open(folder));

  VARVE_TRY(deliver(project, folder, "2024-03-04", "XS1,9.85\nXS2,101.00\n"));
  VARVE_TRY(deliver(project, folder, "2024-03-05", "XS1,98.75\nXS2,101.00\n"));
  const varve::TableReport first = VARVE_TRY(load(project));
  VARVE_TRY(deliver(project, folder, "2024-03-04", "XS1,98.50\nXS2,101.00\n"));
  VARVE_TRY(load(project));

  varve::Question question{.sql = "SELECT price FROM acme.bonds WHERE isin = $1",
                           .parameters = {{"XS1"}},
                           .viewpoint = {.valid_time = varve::parse_instant("2024-03-04")}};
  std::cout << "As we know it now:\n";
  VARVE_TRY(VARVE_TRY(project.ask(question)).write(varve::Answer::Format::Csv, stdout));
  question.viewpoint.system_time = first.system_time;
  std::cout << "As we believed it then:\n";
  VARVE_TRY(VARVE_TRY(project.ask(question)).write(varve::Answer::Format::Csv, stdout));

  const int64_t versions =
      VARVE_TRY(count_rows(VARVE_TRY(project.ask({.sql = "FROM acme.bonds__history"}))));
  std::cout << versions << " versions\n";
  return {};
}

}  // namespace

int main(int count, char** words) {
  if (count != 2) {
    std::cerr << "usage: embed FOLDER\n";
    return 2;
  }
  const varve::Status told = tell_story(words[1]);
  if (told) return 0;
  std::cerr << told.error().text() << "\n  hint: " << told.error().hint << '\n';
  return told.error().exit_status();
}
