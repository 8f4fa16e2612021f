#include "ingest/dataset.h"

#include <algorithm>
#include <filesystem>

#include "base/text.h"
#include "config/toml.h"
#include "replica/residency.h"
#include "store/local_store.h"
#include "tasks/process.h"

namespace varve::ingest {
namespace {

constexpr size_t kLongestName = 128;

Result<std::string> read_name(const DatasetFields& root) {
  std::string name = TRY(root.text("datasetName"));
  if (!name.empty() && name.size() <= kLongestName && !name.starts_with('.') &&
      name.find_first_of("/\\") == name.npos && printable(name) == name) {
    return name;
  }
  return fail(root.error("datasetName", "cannot be " + in_quotes(name),
                         "give up to 128 characters, with no slash and no dot at the start"));
}

Result<const config::Table*> read_table(const DatasetFields& write, const config::Config& config) {
  const std::string name = TRY(write.text("table"));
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
  const DatasetFields write = TRY(dataset.root.section("writeConnector"));
  if (!dataset.root.has("writeConnector")) return {};
  TRY(write.choice("connectorDestination", {"LAKE"}));
  dataset.settings = TRY(read_table(write, config));
  dataset.table = dataset.settings->name;
  TRY(replica::check_caller(config, *dataset.settings));
  if (write.has("date")) {
    const std::string date = TRY(write.text("date"));
    dataset.date = parse_day(date);
    if (!dataset.date)
      return fail(write.error("date", "cannot be " + in_quotes(date), "write it as YYYY-MM-DD"));
  }
  if (write.has("flushBytes")) {
    const std::string size = write.text("flushBytes").value_or(write.json("flushBytes"));
    dataset.flush_bytes = parse_bytes(size).value_or(0);
    if (dataset.flush_bytes == 0)
      return fail(write.error("flushBytes", "cannot be " + in_quotes(size), "give a size: 32MB"));
  }
  dataset.flush_interval = TRY(write.duration("flushInterval", dataset.flush_interval));
  return {};
}

Status read_error_connector(const config::Config& config, Dataset& dataset) {
  if (!dataset.root.has("errorConnector")) return {};
  const DatasetFields errors = TRY(dataset.root.section("errorConnector"));
  const bool local = TRY(errors.choice("connectorDestination", {"LOCAL", "S3"})) == "LOCAL";
  const std::string_view field = local ? "directory" : "bucketName";
  const std::string place =
      local ? TRY(errors.text(field))
            : "s3://" + TRY(errors.text(field)) + "/" + TRY(errors.text("prefix", ""));
  Result<store::Location> location = store::locate(place, dataset.folder);
  if (!location) return fail(errors.error(field, "names no place", location.error().hint));
  if ((location->url + "/").starts_with(config.lake.url + "/"))
    return fail(errors.error(field, "is inside the lake (rule 2)", "choose a place outside it"));
  location->region = TRY(errors.text("region", dataset.region));
  dataset.errors = *std::move(location);
  return {};
}

Status read_handler(Dataset& dataset) {
  // LetsData has its code in readConnector, so that is a natural place to look for this too.
  const DatasetFields& owner = dataset.read.has("handler") ? dataset.read : dataset.root;
  HandlerSpec& handler = dataset.handler;
  handler.command = TRY(owner.texts("handler"));
  handler.timeout = TRY(owner.duration("handlerTimeout", handler.timeout));
  if (!owner.has("handler")) return {};
  const std::string name = handler.command.empty() ? "" : handler.command.front();
  handler.program = tasks::find_program(name, dataset.folder).value_or("");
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

  const DatasetFields root = dataset.root = TRY(DatasetFields::parse(*text, path));
  dataset.name = TRY(read_name(root));
  dataset.region = TRY(root.text("region", ""));
  dataset.read = TRY(root.section("readConnector"));
  dataset.manifest = TRY(root.section("manifestFile"));
  TRY(read_write_connector(config, dataset));
  TRY(read_error_connector(config, dataset));
  TRY(read_handler(dataset));
  const DatasetFields compute = TRY(root.section("computeEngine"));
  dataset.concurrency = TRY(compute.integer("concurrency", 1, 4096, 0));
  dataset.max_attempts =
      static_cast<int>(TRY(compute.integer("maxAttempts", 1, 1000, dataset.max_attempts)));
  if (!root.has("readConnector"))
    return fail(root.error("readConnector", "is missing", "add it; see docs/ingest.md"));
  dataset.source = TRY(dataset.read.choice(
      "connectorDestination", {"LOCAL", "S3", "SQS", "KINESIS", "DYNAMODBSTREAMS", "DYNAMODB"}));
  return dataset;
}

}  // namespace varve::ingest
