#include "ingest/files/layout.h"

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "formats/format.h"

namespace varve::ingest {
namespace {

const std::vector<std::string>& reader_names() {
  static const std::vector<std::string> names = {"SINGLEFILEREADER", "SINGLEFILESTATEMACHINEREADER",
                                                 "MULTIPLEFILESTATEMACHINEREADER", "SPARKREADER"};
  return names;
}

Result<ReaderType> read_reader_type(Section& read, Section& manifest) {
  const auto& names = reader_names();
  const std::string there = manifest.choice("readerType", names, "");
  const std::string name = read.choice("readerType", names, there.empty() ? names[0] : there);
  if (there.empty() || there == name)
    return static_cast<ReaderType>(std::ranges::find(names, name) - names.begin());
  return fail(manifest.error("readerType", "differs from readConnector.readerType",
                             "make them the same, or remove one"));
}

Occurs read_occurs(Section& section) {
  const std::string word = section.choice("occurs", {"once", "optional", "many", "any"});
  return Occurs{.optional = word == "optional" || word == "any",
                .repeats = word == "many" || word == "any"};
}

Result<std::string> filled_text(Section& section, std::string_view field) {
  std::string text = section.required_text(field);
  if (text.empty()) return fail(section.error(field, "is empty", "give it a value"));
  return text;
}

Result<FieldPattern> read_pattern(Section& fields, const std::string& name) {
  RE2::Options options;
  options.set_log_errors(false);
  options.set_dot_nl(true);
  auto pattern = std::make_shared<const RE2>("(?m)" + fields.required_text(name), options);
  if (pattern->ok()) return FieldPattern{name, std::move(pattern)};
  return fail(fields.error(name, "is not a pattern: " + printable(pattern->error()),
                           "write it in RE2's syntax, with the value in a group: id=(\\\\d+)"));
}

Status read_markers(Section& section, RecordType& type) {
  type.start_marker = TRY(filled_text(section, "startMarker"));
  type.end_marker = TRY(filled_text(section, "endMarker"));
  Section fields = section.section("fields");
  for (const std::string& name : fields.keys())
    type.fields.push_back(TRY(read_pattern(fields, name)));
  return {};
}

Status read_record_types(Section& section, FileLayout& layout) {
  layout.type_field = section.text("typeField");
  std::set<std::string> names, markers, columns;
  for (Section& item : section.sections("recordTypes")) {
    RecordType type{.name = TRY(filled_text(item, "name")), .occurs = read_occurs(item)};
    if (layout.type_field.empty()) TRY(read_markers(item, type));
    if (!names.insert(type.name).second)
      return fail(item.error("name", "is that of an earlier type", "give each type its own"));
    if (layout.type_field.empty() && !markers.insert(type.start_marker).second)
      return fail(item.error("startMarker", "is that of an earlier type", "give each its own"));
    for (const FieldPattern& field : type.fields) {
      if (type.occurs.repeats || columns.insert(fold_name(field.name)).second) continue;
      return fail(item.error("fields." + field.name, "is also a field of an earlier type",
                             "they would be one column: rename one"));
    }
    layout.types.push_back(std::move(type));
  }
  layout.grouped = !layout.types.empty();
  return {};
}

Result<std::string> read_format(Section& section) {
  std::string format = ascii_lower(section.text("format"));
  if (format.empty() || format == kLinesFormat || format == kWarcFormat ||
      formats::file_type(format)) {
    return format;
  }
  std::vector<std::string> known = formats::usual_suffixes();
  known.emplace_back(kLinesFormat);
  known.emplace_back(kWarcFormat);
  return fail(section.error("format", "cannot be " + in_quotes(format),
                            suggest(format, known, "choose one of " + join(known))));
}

Result<FileLayout> read_file_layout(Section& section, FileLayout layout) {
  formats::ReadOptions& options = layout.options;
  const std::pair<std::string_view, std::string*> texts[] = {{"delimiter", &options.delimiter},
                                                             {"encoding", &options.encoding},
                                                             {"records", &options.records}};
  for (const auto& [field, value] : texts) {
    *value = section.text(field, *value);
    if (const Status valid = formats::check_options(options); !valid)
      return fail(section.error(field, "cannot be " + in_quotes(*value), valid.error().hint));
  }
  layout.format = TRY(read_format(section));
  layout.payload = section.flag("includePayload", false);
  TRY(read_record_types(section, layout));
  if (!layout.grouped &&
      (section.has("startMarker") || section.has("endMarker") || section.has("fields"))) {
    TRY(read_markers(section, layout.types.emplace_back()));
  }
  return layout;
}

std::vector<FileRole> common_crawl(Section& read) {
  const FileLayout pages{.format = std::string(kWarcFormat),
                         .payload = read.flag("includePayload", false)};
  std::vector<FileRole> files;
  for (const char* type : {"WARC", "WAT", "WET"})
    files.push_back({type, pages, {.optional = true}, "url"});
  return files;
}

Result<std::vector<FileRole>> read_roles(Section& read) {
  std::vector<Section> items = read.sections("files");
  if (!read.choice("preset", {"CommonCrawl"}, "").empty() && !items.empty())
    return fail(read.error("preset", "does not go with \"files\"", "remove one of them"));
  if (items.empty()) return common_crawl(read);

  std::vector<FileRole> files;
  const std::string shared_field = read.text("matchField");
  for (Section& item : items) {
    FileRole role{TRY(filled_text(item, "type")), TRY(read_file_layout(item, {})),
                  files.empty() ? Occurs() : read_occurs(item),
                  item.text("matchField", shared_field)};
    if (role.match_field.empty())
      return fail(read.error("matchField", "is missing", "name the field that the files share"));
    const auto type_of = [](const FileRole& other) { return ascii_lower(other.type); };
    if (std::ranges::contains(files, type_of(role), type_of))
      return fail(item.error("type", "is that of an earlier file", "give each file its own"));
    files.push_back(std::move(role));
  }
  return files;
}

}  // namespace

Result<ReaderLayout> read_layout(Section& read, Section& manifest, const FileLayout& defaults) {
  const ReaderType reader = TRY(read_reader_type(read, manifest));
  if (reader == ReaderType::MultipleFiles) {
    std::vector<FileRole> files = TRY(read_roles(read));
    TRY(read.status());
    return ReaderLayout{reader, std::move(files)};
  }
  FileLayout layout = TRY(read_file_layout(read, defaults));
  TRY(read.status());
  if (reader == ReaderType::StateMachine && !layout.grouped && layout.format != kWarcFormat) {
    return fail(read.error("recordTypes", "is missing",
                           "list the types of record that make up a document, in their order"));
  }
  return ReaderLayout{reader, {{.layout = std::move(layout)}}};
}

}  // namespace varve::ingest
