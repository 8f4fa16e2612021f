#include "ingest/streams/connectors.h"

#include "base/text.h"

namespace varve::ingest::streams {

Status check_takes_stream(const Dataset& dataset) {
  if (!dataset.table) return fail(missing_write_connector(dataset));
  if (dataset.settings->semantics.mode != config::Mode::Snapshot) return {};
  return fail(dataset.root.error(
      "writeConnector",
      "names the snapshot table " + in_quotes(dataset.table->text()) +
          ", and a stream never holds a whole table",
      R"(in varve.toml, give it mode = "changes", or mode = "append" and no key)"));
}

std::string source_region(const Dataset& dataset) {
  return dataset.manifest.text("region", dataset.region);
}

Error changed_source(const Dataset& dataset, std::string_view field) {
  return dataset.read.error(field, "is not what " + in_quotes(dataset.name) + " has been reading",
                            "give the dataset another datasetName, to read this from its start");
}

}  // namespace varve::ingest::streams
