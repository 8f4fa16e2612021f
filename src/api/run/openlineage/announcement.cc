#include "api/run/openlineage/announcement.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/call.h"
#include "base/json.h"
#include "base/text.h"
#include "table/ledger.h"

namespace varve::api {
namespace {

constexpr const char* kProducer = "urn:varve:" VARVE_VERSION;
constexpr const char* kEventSchema =
    "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent";

Json facet(std::string_view version, std::string_view type, const Json& members) {
  Json json = {
      {"_producer", kProducer},
      {"_schemaURL",
       fmt::format("https://openlineage.io/spec/facets/{0}/{1}.json#/$defs/{1}", version, type)}};
  json.update(members);
  return json;
}

Json dataset_at(const std::string& url) {
  const size_t scheme = url.find("://");
  if (scheme == std::string::npos) return {{"namespace", "file"}, {"name", url}};
  const size_t slash = url.find('/', scheme + 3);
  const bool has_path = slash != std::string::npos && slash + 1 < url.size();
  return {{"namespace", url.substr(0, slash)}, {"name", has_path ? url.substr(slash + 1) : "/"}};
}

Json schema_facet(const table::SchemaVersion& schema, bool typed) {
  Json fields = Json::array();
  for (const Column& column : schema.shown_columns()) {
    fields.push_back({{"name", column.name}});
    if (typed) fields.back()["type"] = column.type.name();
  }
  return facet("1-1-1", "SchemaDatasetFacet", {{"fields", std::move(fields)}});
}

// A column is the files' column of its name, or of one of its aliases, read as its type.
Json column_lineage_facet(const table::SchemaVersion& schema, const config::Table& settings,
                          const Json& input) {
  Json fields = Json::object();
  for (const Column& column : schema.shown_columns()) {
    std::vector<std::string> names = {column.name};
    for (const auto& [own, others] : settings.aliases) {
      if (fold_name(own) == fold_name(column.name)) names.append_range(others);
    }
    Json step = {{"type", "DIRECT"}, {"subtype", "IDENTITY"}};
    if (column.type.kind != Type::Text) {
      step.update(
          {{"subtype", "TRANSFORMATION"}, {"description", "read as " + column.type.name()}});
    }
    for (const std::string& name : names) {
      Json field = input;
      field.update({{"field", name}, {"transformations", Json::array({step})}});
      fields[column.name]["inputFields"].push_back(std::move(field));
    }
  }
  return facet("1-2-0", "ColumnLineageDatasetFacet", {{"fields", std::move(fields)}});
}

Status add_statistics(const table::Table& table, const load::LoadReport& load, Json& input,
                      Json& output) {
  uint64_t records = 0, bytes = 0;
  std::set<std::string_view> files(load.files.begin(), load.files.end());
  const auto ledger = files.empty() ? std::vector<table::LedgerEntry>() : TRY(read_ledger(table));
  for (auto entry = ledger.rbegin(); entry != ledger.rend(); ++entry) {
    if (entry->kind != table::LedgerEntry::Load || files.erase(entry->file) == 0) continue;
    records += entry->record;
    bytes += entry->size;
  }
  input["inputFacets"]["inputStatistics"] =
      facet("1-0-0", "InputStatisticsInputDatasetFacet",
            {{"rowCount", records}, {"size", bytes}, {"fileCount", load.files.size()}});
  const auto& counts = load.counts;
  output["outputFacets"]["outputStatistics"] =
      facet("1-0-2", "OutputStatisticsOutputDatasetFacet",
            {{"rowCount", counts.inserted + counts.updated + counts.deleted},
             {"inserted", counts.inserted},
             {"updated", counts.updated},
             {"deleted", counts.deleted}});
  return {};
}

Status add_table(const table::Workspace& workspace, const load::LoadReport& load, Json& event) {
  const std::string name = load.table.text();
  Json input = dataset_at(workspace.lake->url(name)),
       output = dataset_at(workspace.history->url(name));
  const auto table = TRY(table::Table::open(workspace.history, load.table));
  if (const table::SchemaVersion* schema = table.schema_at(kForever)) {
    output["facets"] = {
        {"schema", schema_facet(*schema, true)},
        {"columnLineage", column_lineage_facet(*schema, *TRY(workspace.config.table(name)), input)},
        {"version", facet("1-0-1", "DatasetVersionDatasetFacet",
                          {{"datasetVersion", std::to_string(table.snapshot().version)}})}};
    input["facets"]["schema"] = schema_facet(*schema, false);
  }
  TRY(add_statistics(table, load, input, output));
  event["inputs"].push_back(std::move(input));
  event["outputs"].push_back(std::move(output));
  return {};
}

}  // namespace

Announcement::Announcement(const State& project, std::string job, std::string run)
    : project_(project),
      transport_(project.workspace.config.openlineage),
      job_(std::move(job)),
      run_(std::move(run)) {
  send("START");
}

Announcement::~Announcement() {
  if (!finished_) send(Call::current().is_stopped() ? "ABORT" : "FAIL");
}

void Announcement::loaded(const maintain::UpdateReport& report) {
  if (!transport_.is_on()) return;
  for (load::LoadReport table : report.tables) {
    for (const table::Refusal& refusal : table.refusals) failed(refusal.error);
    if (!table.status) failed(table.status.error());
    const auto earlier = std::ranges::find(tables_, table.table, &load::LoadReport::table);
    if (earlier == tables_.end()) {
      tables_.push_back(std::move(table));
    } else {
      table.follow(*earlier);
      *earlier = std::move(table);
    }
  }
}

// A message can quote a row, and whoever reads these events is outside the grants.
void Announcement::failed(const Error& whole) {
  const Error error = project_.concealed(whole);
  const std::string failure = error.file.empty() ? error.code : error.code + " in " + error.file;
  if (!std::ranges::contains(failures_, failure)) failures_.push_back(failure);
}

void Announcement::finish(bool is_cut_short) {
  finished_ = true;
  if (is_cut_short) return send("ABORT");
  send(failures_.empty() ? "COMPLETE" : "FAIL");
}

void Announcement::send(std::string_view type) {
  if (!transport_.is_on()) return;
  const CallScope unstoppable(Call::current().resources());
  Json event = {{"eventType", type},
                {"eventTime", format_instant(system_now())},
                {"producer", kProducer},
                {"schemaURL", kEventSchema},
                {"run", {{"runId", run_}}},
                {"job", {{"namespace", transport_.job_namespace()}, {"name", job_}}},
                {"inputs", Json::array()},
                {"outputs", Json::array()}};
  if (!failures_.empty()) {
    event["run"]["facets"]["errorMessage"] =
        facet("1-0-1", "ErrorMessageRunFacet",
              {{"message", join(failures_, "; ")}, {"programmingLanguage", "C++"}});
  }
  for (const std::string& url : sources_) event["inputs"].push_back(dataset_at(url));
  for (const load::LoadReport& table : tables_) {
    const Status added = add_table(project_.workspace, table, event);
    if (!added && table.status) project_.warn(added.error());
  }
  for (const Error& failure : transport_.send(json_text(event))) {
    if (warned_.insert(failure.message).second) project_.warn(failure);
  }
}

Result<maintain::UpdateReport> announced(
    const State& project, const std::string& job, maintain::UpdateRequest request,
    const std::function<Result<maintain::UpdateReport>(const maintain::UpdateRequest&)>& load) {
  if (request.load.plan) return load(request);
  if (request.load.run.empty()) request.load.run = random_uuid();
  Announcement announcement(project, job, request.load.run);
  Result<maintain::UpdateReport> report = load(request);
  report ? announcement.loaded(*report) : announcement.failed(report.error());
  announcement.finish(Call::current().is_stopped());
  return report;
}

}  // namespace varve::api
