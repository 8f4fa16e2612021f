#include "ingest/streams/streams.h"

#include "base/text.h"
#include "ingest/streams/connectors.h"

namespace varve::ingest {

Result<std::unique_ptr<Connector>> open_stream_connector(const ConnectorContext& context) {
  // The source already says what kind of manifest it has.
  TRY(context.dataset.manifest.text("manifestType", ""));
  if (context.dataset.source == "SQS") return streams::open_queue(context);
  if (context.dataset.source == "DYNAMODB") return streams::open_scan(context);
  return streams::open_shards(context);
}

namespace streams {

Result<const config::Table*> fed_table(const ConnectorContext& context) {
  if (context.dataset.table) return context.workspace.config.table(context.dataset.table->text());
  return fail(context.dataset.root.error(
      "writeConnector", "is missing",
      R"(add {"connectorDestination": "LAKE", "table": "source/table"})"));
}

Result<const config::Table*> streamed_table(const ConnectorContext& context) {
  const config::Table* table = TRY(fed_table(context));
  if (table->meaning.mode != config::Mode::Snapshot) return table;
  return fail(context.dataset.root.error(
      "writeConnector",
      "names the snapshot table " + in_quotes(table->name.text()) +
          ", and a stream never holds a whole table",
      R"(in varve.toml, give it mode = "changes", or mode = "append" and no key)"));
}

Result<std::string> source_region(const Dataset& dataset) {
  return dataset.manifest.text("region", dataset.region);
}

Error changed_source(const Dataset& dataset, std::string_view field) {
  return dataset.read.error(field, "is not what " + in_quotes(dataset.name) + " has been reading",
                            "give the dataset another datasetName, to read this from its start");
}

}  // namespace streams
}  // namespace varve::ingest
