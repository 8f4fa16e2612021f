// A run's report for its caller, and that report to and from JSON.
#include <algorithm>

#include "api/pull.h"
#include "api/run/run.h"

namespace varve {
namespace {

TableReport table_report(const api::State& project, const load::LoadReport& load) {
  TableReport table{.table = load.table.text(),
                    .system_time = load.system_time,
                    .deliveries = load.deliveries,
                    .corrections = load.corrections,
                    .withdrawn = load.withdrawn,
                    .inserted = load.counts.inserted,
                    .updated = load.counts.updated,
                    .deleted = load.counts.deleted,
                    .skipped = load.skipped,
                    .erased = load.erased,
                    .faults = load.faults,
                    .files = load.files,
                    .alterations = load.alterations,
                    .warnings = project.concealed(load.warnings),
                    .status = project.concealed(load.status),
                    .split = load.split};
  for (const table::Refusal& refusal : load.refusals)
    table.refusals.push_back(
        {refusal.delivery, project.concealed(refusal.error), project.concealed(refusal.further)});
  for (const std::string& notice : load.notices)
    table.notices.push_back(project.workspace.config.variables.conceal(notice));
  return table;
}

Json table_to_json(const TableReport& table) {
  Json refused = Json::array();
  for (const Refusal& refusal : table.refusals) {
    refused.push_back(error_to_json(refusal.error));
    refused.back()["delivery"] = format_moment(refusal.delivery);
    refused.back()["further"] = errors_to_json(refusal.further);
  }
  Json json = {
      {"table", table.table},
      {"system_time", table.system_time ? Json(format_instant(*table.system_time)) : Json()},
      {"deliveries", table.deliveries},
      {"corrections", table.corrections},
      {"withdrawn", table.withdrawn},
      {"inserted", table.inserted},
      {"updated", table.updated},
      {"deleted", table.deleted},
      {"skipped", table.skipped},
      {"erased", table.erased},
      {"faults", table.faults},
      {"files", table.files},
      {"alterations", table.alterations},
      {"refused", std::move(refused)},
      {"warnings", errors_to_json(table.warnings)},
      {"notices", table.notices},
      {"error", table.status ? Json() : error_to_json(table.status.error())}};
  if (const auto& split = table.split) {
    json["split"] = {{"ranges", split->ranges},
                     {"file_bytes", split->file_bytes},
                     {"bytes_read", split->bytes_read}};
  }
  return json;
}

}  // namespace

RunReport api::report_of(const State& project, const maintain::UpdateReport& update, bool plan) {
  RunReport report{.run = update.run,
                   .plan = plan,
                   .strays = project.concealed(update.strays),
                   .unlisted = update.unlisted};
  for (const load::LoadReport& load : update.tables)
    report.tables.push_back(table_report(project, load));
  return report;
}

load::LoadReport api::table_from_json(const Json& json, ErrorKind failure) {
  load::LoadReport table{.deliveries = json.at("deliveries"),
                         .corrections = json.at("corrections"),
                         .withdrawn = json.at("withdrawn"),
                         .counts = {.inserted = json.at("inserted"),
                                    .updated = json.at("updated"),
                                    .deleted = json.at("deleted")},
                         .skipped = json.at("skipped"),
                         .erased = json.at("erased"),
                         .faults = json.at("faults"),
                         .files = json.at("files"),
                         .alterations = json.at("alterations"),
                         .notices = json.at("notices")};
  if (const Json& time = json.at("system_time"); time.is_string())
    table.system_time = parse_instant(time.get<std::string>());
  for (const Json& refused : json.at("refused")) {
    table::Refusal& refusal = table.refusals.emplace_back();
    refusal.delivery = parse_instant(refused.at("delivery").get<std::string>()).value_or(0);
    refusal.error = error_from_json(refused, ErrorKind::Data);
    for (const Json& fault : refused.at("further"))
      refusal.further.push_back(error_from_json(fault, ErrorKind::Data));
  }
  for (const Json& warning : json.at("warnings"))
    table.warnings.push_back(error_from_json(warning, ErrorKind::Data));
  if (!json.at("error").is_null()) table.status = fail(error_from_json(json.at("error"), failure));
  return table;
}

bool RunReport::ok() const {
  return status() && std::ranges::all_of(
                         tables, [](const TableReport& table) { return table.refusals.empty(); });
}

Status RunReport::status() const {
  const Status loaded = gravest_status(tables), pulled = pull ? pull->status() : Status();
  const auto gravity = [](const Status& one) { return one ? 0 : one.error().exit_status(); };
  return gravity(pulled) > gravity(loaded) ? pulled : loaded;
}

std::string RunReport::json() const {
  Json list = Json::array();
  for (const TableReport& table : tables) list.push_back(table_to_json(table));
  Json json = {{"run", run},
               {"plan", plan},
               {"tables", std::move(list)},
               {"strays", errors_to_json(strays)},
               {"unlisted", unlisted}};
  if (pull) json["pull"] = api::pull_to_json(*pull);
  for (const Refreshed& place : published) {
    json["published"].push_back(
        {{"table", place.table},
         {"url", place.url},
         {"view", place.view},
         {"changed", place.changed},
         {"rows", place.rows},
         {"files", place.files},
         {"bytes", place.bytes},
         {"error", place.status ? Json() : error_to_json(place.status.error())}});
  }
  return json_text(json);
}

}  // namespace varve
