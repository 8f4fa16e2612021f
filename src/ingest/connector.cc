#include "ingest/connector.h"

#include "ingest/files/spark_reader.h"
#include "ingest/streams/connectors.h"

namespace varve::ingest {

void Origin::describe(Row& row) const {
  const std::string instant = time ? format_instant(*time) : "";
  const std::pair<std::string_view, std::string_view> parts[] = {
      {"uri", uri}, {"offset", offset}, {"end", end}, {"id", id}, {"time", instant}};
  for (const auto& [name, text] : parts) {
    if (!text.empty()) row.add_text(name, text);
  }
}

Error spoils_snapshot(Error why, const Origin& origin) {
  if (why.line == 0 && !origin.offset.empty())
    why.message.insert(0, "at offset " + std::string(origin.offset) + ": ");
  why.file = origin.uri;
  why.hint =
      "a snapshot without this record would delete its row: mend it, or leave it out with "
      "skip_rows or a handler; then `varve redrive`";
  return why;
}

Result<std::unique_ptr<Connector>> open_connector(const ConnectorContext& context) {
  if (!context.dataset.reads_files()) {
    // The field is allowed, though the source already implies it.
    context.dataset.manifest.text("manifestType");
    if (context.dataset.source == "SQS") return streams::open_queue(context);
    if (context.dataset.source == "DYNAMODB") return streams::open_scan(context);
    return streams::open_shards(context);
  }
  FileSource source = TRY(FileSource::open(context));
  if (source.reader() == ReaderType::Spark) return spark_connector(std::move(source), context);
  Section& read = context.dataset.read;
  if (read.has("mapper"))
    return fail(read.error("mapper", "is for another reader", "set readerType to SPARKREADER"));
  return file_connector(std::move(source), context.dataset);
}

}  // namespace varve::ingest
