#include "ingest/files/source.h"

#include <fmt/format.h>

#include <filesystem>
#include <unordered_set>

#include "base/text.h"
#include "history/load/decoder.h"

namespace varve::ingest {
namespace {

Result<store::Location> locate_source(const ConnectorContext& context) {
  const Section& read = context.dataset.read;
  if (context.dataset.source == "S3") {
    const std::string bucket = TRY(read.text("bucketName"));
    if (bucket.empty() || bucket.find_first_of("/: ") != bucket.npos) {
      return fail(read.error("bucketName", "cannot be " + in_quotes(bucket),
                             "give the bucket's name alone, and whole keys in the manifest"));
    }
    return store::Location{"s3://" + bucket, TRY(read.text("region", context.dataset.region))};
  }
  const std::string directory = TRY(read.text("directory"));
  Result<store::Location> location = locate_input(directory, context);
  if (std::error_code unreadable;
      location && std::filesystem::is_directory(location->url, unreadable))
    return location;
  return fail(read.error("directory", "names " + in_quotes(directory) + ", which is no directory",
                         "give a path from the dataset's file"));
}

FileLayout table_defaults(const Dataset& dataset) {
  const config::Table& table = *dataset.settings;
  FileLayout layout{.options = history::read_options(table, nullptr),
                    .pad_short_rows = table.pad_short_rows};
  for (const auto& [column, type] : table.columns) {
    if (type.kind == Type::Json) layout.json_columns.push_back(fold_name(column));
  }
  // A handler or a mapper may make the table's columns out of others.
  if (!dataset.handler.command.empty() || dataset.read.has("mapper"))
    layout.options.header_names = {};
  return layout;
}

}  // namespace

Result<FileSource> FileSource::open(const ConnectorContext& context) {
  const Dataset& dataset = context.dataset;
  if (!dataset.table) return fail(missing_write_connector(dataset));
  const store::Location location = TRY(locate_source(context));
  FileSource source;
  source.layout_ = TRY(read_layout(dataset.read, dataset.manifest, table_defaults(dataset)));
  source.manifest_ = TRY(Manifest::open(context));
  source.store_ = TRY(store::open_store(location));
  if (!location.is_s3()) source.directory_ = location.url + (location.url == "/" ? "" : "/");
  source.lenient_ = !dataset.handler.command.empty() || source.reader() == ReaderType::Spark;
  return source;
}

Result<Plan> FileSource::plan(const tasks::Tasks& known) const {
  Plan plan{.add = TRY(manifest_.tasks({layout_, is_local()}))};
  std::unordered_set<std::string_view> listed;
  for (const tasks::Task& task : known) {
    const bool dropped = task.error_code == kDropped;
    if (task.state == tasks::State::Completed && !dropped) continue;
    for (size_t i = listed.size(); i < plan.add.size(); ++i) listed.insert(plan.add[i].id);
    if (dropped == listed.contains(task.id)) (dropped ? plan.reopen : plan.drop).push_back(task.id);
  }
  return plan;
}

Result<std::unique_ptr<store::ObjectReader>> FileSource::open_file(const std::string& key) const {
  auto object = store_->open(key);
  if (!object && object.error().kind == ErrorKind::NotFound) {
    return fail(data_error("missing-file", "there is no such file",
                           "put it there and `varve redrive`, or take its line out of the manifest")
                    .at(url(key)));
  }
  std::error_code unreadable;
  if (object && is_local() &&
      !std::filesystem::canonical(url(key), unreadable).native().starts_with(directory_)) {
    return fail(data_error("outside-directory", "it is a link that leaves the dataset's directory",
                           "copy the file in, or name a directory that holds both")
                    .at(url(key)));
  }
  return object;
}

Result<OpenLine> FileSource::open_line(std::string_view line) const {
  OpenLine open;
  std::vector<Strand> strands;
  for (const auto& [role, key] : TRY(LineRules{layout_, is_local()}.files(line))) {
    auto object = TRY(open_file(key));
    open.urls.push_back(url(key));
    open.stamps += fmt::format("{} {} ", object->info().size, object->info().stamp);
    OpenedParser parser = open_parser(std::move(object), role->layout, lenient_);
    if (!parser) return fail(place_in(std::move(parser).error(), open.urls.back()));
    strands.push_back({role, *std::move(parser), open.urls.back()});
  }
  open.parser = reader() == ReaderType::MultipleFiles ? match_files(std::move(strands))
                                                      : std::move(strands.front().parser);
  return open;
}

}  // namespace varve::ingest
