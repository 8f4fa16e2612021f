#include "ingest/dataset.h"

#include <algorithm>
#include <filesystem>

#include "base/process.h"
#include "base/text.h"
#include "config/toml.h"
#include "replica/residency.h"
#include "store/local_store.h"

namespace varve::ingest {
namespace {

constexpr size_t kLongestName = 128;

Result<std::string> read_name(Section& root) {
  std::string name = root.required_text("datasetName");
  if (!name.empty() && name.size() <= kLongestName && !name.starts_with('.') &&
      name.find_first_of("/\\") == name.npos && printable(name) == name) {
    return name;
  }
  return fail(root.error("datasetName", "cannot be " + in_quotes(name),
                         "give up to 128 characters, with no slash and no dot at the start"));
}

Result<const config::Table*> read_table(Section& write, const config::Config& config) {
  const std::string name = write.required_text("table");
  if (!config::TableName::parse(name))
    return fail(write.error("table", "cannot be " + in_quotes(name), "write it as SOURCE/TABLE"));
  if (auto table = config.table(name)) return table;
  std::vector<std::string> names(config.tables.size());
  std::ranges::transform(config.tables, names.begin(), [](auto& t) { return t.name.text(); });
  return fail(write.error("table", "is " + in_quotes(name) + ", which varve.toml does not list",
                          suggest(name, names,
                                  "add [tables." + config::toml_string(name) +
                                      "] with its key, or with mode = \"append\"")));
}

Status read_write_connector(const config::Config& config, Dataset& dataset) {
  Section write = dataset.root.section("writeConnector");
  if (!dataset.root.has("writeConnector")) return {};
  write.required_choice("connectorDestination", {"LAKE"});
  dataset.settings = TRY(read_table(write, config));
  dataset.table = dataset.settings->name;
  TRY(write.status());
  TRY(replica::check_caller(config, *dataset.settings));
  if (write.has("date")) {
    const std::string date = write.required_text("date");
    dataset.date = parse_day(date);
    if (!dataset.date)
      return fail(write.error("date", "cannot be " + in_quotes(date), "write it as YYYY-MM-DD"));
  }
  if (const config::Node* given = write.find("flushBytes")) {
    const std::string size = given->kind == config::Node::Text ? given->text : json_of(*given);
    dataset.flush_bytes = parse_bytes(size).value_or(0);
    if (dataset.flush_bytes == 0)
      return fail(write.error("flushBytes", "cannot be " + in_quotes(size), "give a size: 32MB"));
  }
  dataset.flush_interval = write.duration("flushInterval").value_or(dataset.flush_interval);
  return {};
}

Status read_error_connector(const config::Config& config, Dataset& dataset) {
  if (!dataset.root.has("errorConnector")) return {};
  Section errors = dataset.root.section("errorConnector");
  const bool local = errors.required_choice("connectorDestination", {"LOCAL", "S3"}) == "LOCAL";
  const std::string_view field = local ? "directory" : "bucketName";
  std::string place = errors.required_text(field);
  if (!local) place = "s3://" + place + "/" + errors.text("prefix");
  Result<store::Location> location = store::locate(place, dataset.folder);
  if (!location) return fail(errors.error(field, "names no place", location.error().hint));
  if ((location->url + "/").starts_with(config.lake.url + "/"))
    return fail(errors.error(field, "is inside the lake (rule 2)", "choose a place outside it"));
  location->region = errors.text("region", dataset.region);
  dataset.errors = *std::move(location);
  return {};
}

Status read_handler(Dataset& dataset) {
  // LetsData has its code in readConnector, so that is a natural place to look for this too.
  Section& owner = dataset.read.has("handler") ? dataset.read : dataset.root;
  HandlerSpec& handler = dataset.handler;
  handler.command = owner.texts("handler");
  handler.timeout = owner.duration("handlerTimeout").value_or(handler.timeout);
  TRY(owner.status());
  if (!owner.has("handler")) return {};
  const std::string name = handler.command.empty() ? "" : handler.command.front();
  handler.program = find_program(name, dataset.folder).value_or("");
  if (!handler.program.empty()) return {};
  return fail(owner.error("handler", "names " + in_quotes(name) + ", which is no program here",
                          R"(give a program and its arguments, such as ["python3", "clean.py"])"));
}

}  // namespace

Error missing_write_connector(const Dataset& dataset) {
  return usage_error("bad-dataset", "writeConnector is missing",
                     R"(add {"connectorDestination": "LAKE", "table": "SOURCE/TABLE"})")
      .at(dataset.file);
}

Result<Dataset> read_dataset(const std::string& path, const config::Config& config) {
  Dataset dataset{.file = TRY(store::locate(path, ".")).url};
  dataset.folder = std::filesystem::path(dataset.file).parent_path();
  const auto text = store::open_local_store("")->get(dataset.file.substr(1));
  if (!text) return fail(usage_error("no-dataset", text.error().text(), "name a dataset file"));

  Section root = dataset.root = TRY(parse_dataset(*text, path));
  dataset.name = TRY(read_name(root));
  dataset.region = root.text("region");
  dataset.read = root.section("readConnector");
  dataset.manifest = root.section("manifestFile");
  TRY(read_write_connector(config, dataset));
  TRY(read_error_connector(config, dataset));
  TRY(read_handler(dataset));
  Section compute = root.section("computeEngine");
  dataset.concurrency = compute.integer("concurrency", 1, 4096, 0);
  dataset.max_attempts =
      static_cast<int>(compute.integer("maxAttempts", 1, 1000, dataset.max_attempts));
  if (!root.has("readConnector"))
    return fail(root.error("readConnector", "is missing", "add it; see docs/ingest.md"));
  dataset.source = dataset.read.required_choice(
      "connectorDestination", {"LOCAL", "S3", "SQS", "KINESIS", "DYNAMODBSTREAMS", "DYNAMODB"});
  TRY(root.status());
  return dataset;
}

}  // namespace varve::ingest
