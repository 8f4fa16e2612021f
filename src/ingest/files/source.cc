#include "ingest/files/source.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <unordered_set>

#include "base/text.h"
#include "ingest/handler.h"
#include "load/load.h"

namespace varve::ingest {
namespace {

Result<store::Location> locate_source(const ConnectorContext& context) {
  Section& read = context.dataset.read;
  if (context.dataset.source == "S3") {
    const std::string bucket = read.required_text("bucketName");
    if (bucket.empty() || bucket.find_first_of("/: ") != bucket.npos) {
      return fail(read.error("bucketName", "cannot be " + in_quotes(bucket),
                             "give the bucket's name alone, and whole keys in the manifest"));
    }
    return store::Location{"s3://" + bucket, read.text("region", context.dataset.region)};
  }
  const std::string directory = read.required_text("directory");
  TRY(read.status());
  Result<store::Location> location = locate_input(directory, context);
  if (std::error_code unreadable;
      location && std::filesystem::is_directory(location->url, unreadable))
    return location;
  return fail(read.error("directory", "names " + in_quotes(directory) + ", which is no directory",
                         "give a path from the dataset's file"));
}

FileLayout table_defaults(const config::Table& table, const formats::ReadOptions& options,
                          bool is_transformed) {
  FileLayout layout{.options = options,
                    .pad_short_rows = table.pad_short_rows,
                    .refuse_bad_json = !is_transformed,
                    .null_bad_json = !is_transformed && table.null_bad_values};
  const auto is_json = [&](const std::string& name) {
    return table.declared_type(table.resolve_alias(name)) == Type{Type::Json};
  };
  std::ranges::copy_if(options.known_names, std::back_inserter(layout.json_columns), is_json);
  const auto is_bare_number = [&](const std::string& name) {
    const std::string own = table.resolve_alias(name);
    return table.declared_type(own).value_or(Type()).is_number() &&
           options.spelling_of(fold_name(own)) == nullptr;
  };
  std::ranges::copy_if(options.known_names, std::back_inserter(layout.bare_numbers),
                       is_bare_number);
  // The table's columns may then be made out of others.
  if (is_transformed) layout.options.header_names = {};
  // Envelopes land unopened.
  if (std::exchange(layout.options.is_debezium, false)) {
    layout.options.deriver = nullptr;
    layout.options.header_names = {};
    layout.options.known_names = layout.json_columns = layout.bare_numbers = {};
  }
  return layout;
}

std::string stamp_of(const store::ObjectInfo& file) {
  return fmt::format("{} {} ", file.size, file.stamp);
}

// The documents that a line's good records become, in batches. A handler may keep what it has seen
// in mind, so these go to a process of their own.
class LineDocuments {
 public:
  LineDocuments(OpenLine line, const Dataset& dataset, const std::stop_token& stop)
      : line_(std::move(line)),
        has_handler_(!dataset.handler.command.empty()),
        handler_(dataset, stop) {}

  Result<Next> next(std::vector<std::string>& documents) {
    std::string questions;
    size_t count = 0, bytes = 0;
    Next more = Next::Ready;
    while (!Handler::is_enough(count, bytes) &&
           (more = TRY(line_.parser->next(record_))) == Next::Ready) {
      if (!record_.status) continue;
      ++count;
      bytes += record_.text().size();
      if (has_handler_) {
        const std::string offset = std::to_string(record_.offset),
                          end = std::to_string(record_.end);
        handler_.add_question(record_.text(),
                              {.uri = line_.urls[record_.file], .offset = offset, .end = end},
                              questions);
      } else {
        documents.emplace_back(record_.text());
      }
    }
    if (questions.empty()) return more;
    for (Answer& answer : TRY(handler_.ask(questions, count))) {
      if (answer.kind == Answer::Document) documents.push_back(std::move(answer.text));
    }
    return more;
  }

 private:
  OpenLine line_;
  bool has_handler_;
  Handler handler_;
  Record record_;
};

}  // namespace

Result<FileSource> FileSource::open(const ConnectorContext& context) {
  const Dataset& dataset = context.dataset;
  if (!dataset.table) return fail(missing_write_connector(dataset));
  const store::Location location = TRY(locate_source(context));
  TRY(dataset.read.status());
  FileSource source;
  source.dataset_ = &dataset;
  TRY(load::check_read_options(*dataset.settings));
  source.rules_ = TRY(load::SourceRules::open(context.workspace, *dataset.settings));
  source.is_transformed_ = !dataset.handler.command.empty() || dataset.read.has("mapper");
  source.layout_ = TRY(read_layout(
      dataset.read, dataset.manifest,
      table_defaults(*dataset.settings, source.rules_->options(), source.is_transformed_)));
  source.manifest_ = TRY(Manifest::open(context));
  source.store_ = TRY(store::open_store(location));
  if (!location.is_s3()) source.directory_ = location.url + (location.url == "/" ? "" : "/");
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
  std::vector<MatchedFile> matched_files;
  for (const auto& [role, key] : TRY(LineRules{layout_, is_local()}.files(line))) {
    auto object = TRY(open_file(key));
    open.urls.push_back(url(key));
    open.stamps += stamp_of(object->info());
    OpenedParser parser = open_parser(std::move(object), role->layout, is_transformed_);
    if (!parser) return fail(place_in(std::move(parser).error(), open.urls.back()));
    const config::TableSemantics& semantics = dataset_->settings->semantics;
    if (reader() == ReaderType::SingleFile && !is_transformed_ && !semantics.is_debezium) {
      open.key = key;
      open.plain = plain_type(role->layout, key);
    }
    if (!open.plain && !semantics.derived.empty() && !semantics.is_debezium) {
      return fail(usage_error("bad-dataset",
                              "`from` reads the fields of a file's own rows, but this dataset "
                              "makes other records of them",
                              "work the column out in the handler or the mapper, and remove `from`")
                      .at(open.urls.back()));
    }
    if (const formats::RecordFile* table = (*parser)->table()) {
      open.dialects |= table->evidence() & formats::kSemicolons;
      const bool is_checked = open.plain && table->has_header();
      if (const Status fits = is_checked ? rules_->check_header(*table) : Status(); !fits)
        return fail(place_in(fits.error(), open.urls.back()));
    }
    matched_files.push_back({role, *std::move(parser), open.urls.back()});
  }
  open.parser = reader() == ReaderType::MultipleFiles ? match_files(std::move(matched_files))
                                                      : std::move(matched_files.front().parser);
  return open;
}

std::shared_ptr<Speller> FileSource::speller(const std::string& line, const OpenLine& open,
                                             const std::stop_token& stop) const {
  const std::string& place = open.urls.front();
  if (open.plain) {
    const auto reopen = [this, key = open.key, type = *open.plain,
                         stamps = open.stamps]() -> Result<load::OpenFile> {
      auto object = TRY(open_file(key));
      if (stamp_of(object->info()) != stamps) return fail(store::file_changed(url(key)));
      return open_table_file(std::move(object), type, layout_.files.front().layout);
    };
    return std::make_shared<Speller>(*rules_, Speller::Source::File, reopen, place);
  }
  const auto remake = [this, line, stamps = open.stamps, &stop]() -> Result<load::OpenFile> {
    OpenLine again = TRY(open_line(line));
    if (again.stamps != stamps) return fail(store::file_changed(again.urls.front()));
    const formats::Evidence dialects = again.dialects;
    const auto documents = std::make_shared<LineDocuments>(std::move(again), *dataset_, stop);
    return open_documents([documents](auto& batch) { return documents->next(batch); }, dialects);
  };
  return std::make_shared<Speller>(*rules_, Speller::Source::Documents, remake, place);
}

}  // namespace varve::ingest
