#include "ingest/connector.h"

#include "ingest/files/spark_reader.h"
#include "ingest/streams/connectors.h"

namespace varve::ingest {

Result<std::unique_ptr<Connector>> open_connector(const ConnectorContext& context) {
  if (!context.dataset.reads_files()) {
    TRY(context.dataset.manifest.text("manifestType", ""));  // Allowed, though the source tells.
    if (context.dataset.source == "SQS") return streams::open_queue(context);
    if (context.dataset.source == "DYNAMODB") return streams::open_scan(context);
    return streams::open_shards(context);
  }
  FileSource source = TRY(FileSource::open(context));
  if (source.reader() == ReaderType::Spark) return spark_connector(std::move(source), context);
  const Section& read = context.dataset.read;
  if (read.has("mapper"))
    return fail(read.error("mapper", "is for another reader", "set readerType to SPARKREADER"));
  return file_connector(std::move(source), context.dataset);
}

}  // namespace varve::ingest
