#include "api/run/replay.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace varve::api {
namespace {

using Arrivals = std::map<Instant, std::vector<const lake::File*>>;

Result<Arrivals> read_arrivals(std::string_view text, const std::string& place,
                               const lake::Listing& lake, Instant now) {
  std::map<std::string_view, const lake::File*> files;
  for (const auto& [table, listed] : lake.tables) {
    for (const lake::File& file : listed) files[file.object.key] = &file;
  }
  if (text.starts_with("\uFEFF")) text.remove_prefix(3);
  Arrivals arrivals;
  uint64_t number = 0;
  for (const std::string_view line : split(text, '\n')) {
    ++number;
    const auto bad = [&](std::string message, std::string hint) {
      return fail(
          usage_error("bad-arrivals", std::move(message), std::move(hint)).at(place, number));
    };
    if (trim(line).empty()) continue;
    const auto fields = split(trim(line), '\t');
    const auto time = fields.size() == 2 ? parse_instant(trim(fields[1])) : std::nullopt;
    if (!time && number == 1 && fields.size() == 2 && !fields[0].contains('/'))
      continue;  // This line is a header.
    if (!time)
      return bad("not a file and a time", "write the file's name, a tab, and an ISO 8601 time");
    if (*time > now)
      return bad("this time is in the future", "give the time at which the file arrived");
    const auto file = files.find(fields[0]);
    if (file == files.end() && std::ranges::contains(lake.strays, fields[0], &Error::file))
      continue;
    if (file == files.end()) {
      return bad("the lake has no file " + in_quotes(fields[0]), "name it relative to the lake");
    }
    if (file->second == nullptr) {
      return bad(in_quotes(fields[0]) + " arrives twice",
                 "keep the time at which its bytes arrived");
    }
    arrivals[*time].push_back(std::exchange(file->second, nullptr));
  }
  return arrivals;
}

Status check_empty(const table::Workspace& workspace, const maintain::UpdateRequest& request) {
  for (const config::Table* table : TRY(workspace.config.chosen_tables(request.tables))) {
    if (TRY(table::Table::find(workspace.history, *table)).snapshot().version < 0) continue;
    return fail(usage_error("history-not-empty", table->name.text() + " already has a history",
                            "a replay builds an empty one: point 'history' at a new place"));
  }
  return {};
}

// Deliveries that were refused at some time and mended later. The last run says nothing of them,
// yet they are why the history knew less than the lake held.
class PassingRefusals {
 public:
  void note(const load::LoadReport& report) {
    for (const table::Refusal& refusal : report.refusals)
      first_[report.table].try_emplace(refusal.delivery, refusal.error);
  }

  void tell(load::LoadReport& last) {
    auto& passed = first_[last.table];
    for (const table::Refusal& refusal : last.refusals) passed.erase(refusal.delivery);
    if (passed.empty()) return;
    Error warning = passed.begin()->second;
    warning.message = fmt::format("the replay refused {} until a later version came; the first: {}",
                                  counted(passed.size(), "delivery"), warning.message);
    last.warnings.push_back(std::move(warning));
  }

 private:
  std::map<config::TableName, std::map<Instant, Error>> first_;
};

}  // namespace

Result<maintain::UpdateReport> replay(table::Workspace workspace, maintain::UpdateRequest request,
                                      std::string_view arrivals, const std::string& place) {
  TRY(check_empty(workspace, request));
  const lake::Listing whole = TRY(table::list_for(workspace, {}));
  request.load.replayed = true;
  if (request.load.run.empty()) request.load.run = random_uuid();

  maintain::UpdateReport total;
  PassingRefusals refused;
  lake::Listing so_far{.strays = whole.strays};
  size_t unmentioned = 0;
  for (const auto& [table, files] : whole.tables) unmentioned += files.size();
  for (const auto& [time, files] : TRY(read_arrivals(arrivals, place, whole, workspace.clock()))) {
    for (const lake::File* file : files) so_far.tables[file->name.table_name()].push_back(*file);
    unmentioned -= files.size();
    workspace.clock = [time] { return time; };
    maintain::UpdateReport last = TRY(maintain::update_tables(workspace, request, so_far));
    for (const load::LoadReport& table : last.tables) refused.note(table);
    for (size_t i = 0; i < total.tables.size(); ++i) last.tables[i].follow(total.tables[i]);
    total = std::move(last);
    if (!total.status()) break;
  }
  for (load::LoadReport& table : total.tables) refused.tell(table);
  if (unmentioned > 0 && total.status() && !total.tables.empty()) {
    total.tables.front().notices.push_back(
        fmt::format("{} not in {}; the next `varve run` takes what is left",
                    counted(unmentioned, "lake file"), place));
  }
  return total;
}

}  // namespace varve::api
