#include "ingest/streams/s3_events.h"

#include <algorithm>

#include "base/uri.h"
#include "ingest/streams/wire.h"
#include "lake/name.h"

namespace varve::ingest::streams {
namespace {

// Returns the object's name in the lake, or an empty string if it lies outside. A lake in a folder
// is taken for a mounted bucket, of any name and prefix.
std::string lake_key(std::string_view bucket, const std::string& key, const store::Location& lake) {
  if (!lake.is_s3()) {
    constexpr int kDepth = 4;  // source/YYYY/MM/DD/
    std::string_view rest = key;
    while (std::ranges::count(rest, '/') > kDepth) rest.remove_prefix(rest.find('/') + 1);
    return std::string(rest);
  }
  const std::string url = "s3://" + std::string(bucket) + "/" + key;
  const std::string root = lake.url.ends_with('/') ? lake.url : lake.url + "/";
  return url.starts_with(root) ? url.substr(root.size()) : "";
}

void add_tables(Value event, const config::Config& config, std::vector<std::string>& tables) {
  std::string key(event["object"]["key"].text());
  std::ranges::replace(key, '+', ' ');
  const auto name =
      lake::FileName::parse(lake_key(event["bucket"]["name"].text(), uri_decode(key), config.lake));
  if (!name) return;
  if (const config::Table* table = config.table_fed_by(name->table_name()))
    tables.push_back(table->name.text());
}

}  // namespace

std::optional<std::vector<std::string>> announced_tables(std::string_view message,
                                                         const config::Config& config) {
  Document json(message);
  if (!json["Message"].text().empty()) json = Document(json["Message"].text());

  std::vector<std::string> tables;
  bool is_from_s3 = json["Event"].text() == "s3:TestEvent";
  if (json["source"].text() == "aws.s3") {
    is_from_s3 = true;
    if (json["detail-type"].text() == "Object Created") add_tables(json["detail"], config, tables);
  }
  for (const Value record : json["Records"].items()) {
    is_from_s3 |= record["s3"].exists();
    if (!record["eventName"].text().contains("ObjectRemoved"))
      add_tables(record["s3"], config, tables);
  }
  return is_from_s3 ? std::optional(std::move(tables)) : std::nullopt;
}

}  // namespace varve::ingest::streams
