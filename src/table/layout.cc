#include "table/layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/hash.h"
#include "base/text.h"

namespace varve::table {
namespace {

constexpr const char* kKind = "kind";
constexpr const char* kTierTag = "varve.tier";
constexpr const char* kFormatProperty = "varve.format";
constexpr const char* kSchemasProperty = "varve.shapes";

struct Marks {
  std::string_view kind;
  std::string_view tier;

  bool operator==(const Marks&) const = default;
};

// These are in the order of Content.
constexpr std::array<Marks, 6> kMarks = {{{"belief", "open"},
                                          {"belief", "ended"},
                                          {"belief", "past"},
                                          {"amendment", ""},
                                          {"event", ""},
                                          {"ledger", ""}}};

constexpr std::pair<const char*, Type::Kind> kOwnColumns[] = {{kKind, Type::Text},
                                                              {"id", Type::Bigint},
                                                              {"system_from", Type::Timestamp},
                                                              {"system_to", Type::Timestamp},
                                                              {"valid_from", Type::Timestamp},
                                                              {"valid_to", Type::Timestamp},
                                                              {"key_high", Type::Bigint},
                                                              {"key_low", Type::Bigint},
                                                              {"value_hash", Type::Bigint},
                                                              {"file", Type::Text},
                                                              {"record", Type::Bigint},
                                                              {"deleted", Type::Boolean},
                                                              {"entry", Type::Text},
                                                              {"size", Type::Bigint},
                                                              {"stamp", Type::Text},
                                                              {"checksum", Type::Text},
                                                              {"detail", Type::Text}};

std::string_view property(const delta::Properties& properties, const std::string& name) {
  const auto found = properties.find(name);
  return found == properties.end() ? std::string_view() : found->second;
}

}  // namespace

Content content_of(const delta::DataFile& file) {
  const Marks marks{property(file.partition, kKind), property(file.tags, kTierTag)};
  return static_cast<Content>(std::ranges::find(kMarks, marks) - kMarks.begin());
}

delta::DataFile new_data_file(Content content) {
  const Marks marks = kMarks[static_cast<size_t>(content)];
  delta::DataFile file{.path = fmt::format("{}={}/{}.parquet", kKind, marks.kind, random_uuid()),
                       .partition = {{kKind, std::string(marks.kind)}},
                       .modified = system_now()};
  if (!marks.tier.empty()) file.tags[kTierTag] = marks.tier;
  return file;
}

delta::DataFile completed(delta::DataFile file, const delta::WrittenFile& written) {
  file.size = written.size;
  file.rows = written.rows;
  file.tags[kChecksumTag] = written.checksum;
  return file;
}

std::string stored_name(ColumnId id) {
  return id == kEventDetail ? "detail" : fmt::format("c{}", id);
}

std::vector<Column> stored_columns(std::span<const SchemaVersion> schemas) {
  std::map<ColumnId, Column> by_id;
  for (const SchemaVersion& schema : schemas) {
    for (const TableColumn& column : schema.columns) {
      for (Column& form : column.forms()) by_id[form.id] = std::move(form);
    }
  }
  std::vector<Column> columns;
  columns.reserve(by_id.size());
  for (auto& [id, column] : by_id) columns.push_back(std::move(column));
  return columns;
}

delta::Metadata with_schemas(delta::Metadata metadata, std::span<const SchemaVersion> schemas) {
  metadata.partition_columns = {kKind};
  metadata.configuration[kFormatProperty] = std::to_string(kFormatVersion);
  metadata.configuration[kSchemasProperty] = schemas_to_json(schemas);
  metadata.fields.clear();
  for (const auto& [name, kind] : kOwnColumns) metadata.fields.push_back({name, {kind}});
  for (const Column& column : stored_columns(schemas)) {
    metadata.fields.push_back({stored_name(column.id),
                               column.type,
                               {{"varve.name", column.name}, {"varve.type", column.type.name()}}});
  }
  return metadata;
}

Result<std::vector<SchemaVersion>> schemas_of(const delta::Snapshot& snapshot) {
  const delta::Metadata& metadata = snapshot.metadata;
  const auto format = parse_integer(property(metadata.configuration, kFormatProperty));
  if (!format) {
    return fail(usage_error("foreign-table", "this Delta table was not written by Varve",
                            "set 'history' to a place of Varve's own"));
  }
  if (*format > kFormatVersion) {
    return fail(
        usage_error("later-format",
                    fmt::format("this history is in format {}, and this Varve reads up to {}",
                                *format, kFormatVersion),
                    "upgrade Varve"));
  }
  // Another engine keeps neither the tags that say what a file holds, nor rows of one tier apart.
  const auto is_untagged = [](const auto& file) { return !file.tags.contains(kChecksumTag); };
  if (snapshot.has_foreign_changes || std::ranges::any_of(snapshot.files, is_untagged)) {
    return fail(usage_error(
        "later-format", "another program has rewritten this history, so no answer can be trusted",
        "move that program's commits, and any checkpoint after them, out of _delta_log; if it has "
        "also deleted files, move the table away and restore it from a replica"));
  }
  return schemas_from_json(property(metadata.configuration, kSchemasProperty));
}

}  // namespace varve::table
