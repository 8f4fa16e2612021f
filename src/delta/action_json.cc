#include "delta/action_json.h"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_set>

#include "base/text.h"
#include "base/uri.h"

namespace varve::delta {
namespace {

constexpr int kReaderVersion = 1;
constexpr int kWriterVersion = 2;
constexpr int kWriterVersionWithFeatures = 7;
constexpr const char* kOwnFeature = "varve";

Error unsupported(std::string_view what) {
  return storage_error("later-format",
                       fmt::format("the table uses {}, which Varve cannot handle", what),
                       "upgrade Varve, and let no other program write to this table");
}

std::string type_name(Type type) {
  if (type.width() == 0) return "string";
  return type.kind == Type::Bigint ? "long" : type.name();
}

std::optional<Type> parse_type(const Json& name) {
  if (name == "string") return Type{Type::Text};
  if (name == "long") return Type{Type::Bigint};
  return name.is_string() ? Type::parse(name.get<std::string>()) : std::nullopt;
}

Properties properties(const Json& action, const char* member) {
  Properties found;
  if (!action.contains(member)) return found;
  for (const auto& item : action[member].items()) {
    if (item.value().is_string()) found[item.key()] = item.value();
  }
  return found;
}

std::string optional_text(const Json& action, const char* member) {
  const auto found = action.find(member);
  return found != action.end() && found->is_string() ? found->get<std::string>() : "";
}

Instant milliseconds(const Json& action, const char* member) {
  const Json value = action.value(member, Json());
  const int64_t count = value.is_null() ? 0 : value.get<int64_t>();
  return std::clamp<int64_t>(count, 0, kForever / kMillisecond) * kMillisecond;
}

Json metadata_json(const Metadata& metadata) {
  Json fields = Json::array();
  for (const Field& field : metadata.fields) {
    fields.push_back({{"name", field.name},
                      {"type", type_name(field.type)},
                      {"nullable", true},
                      {"metadata", field.metadata}});
  }
  Json json = {{"id", metadata.id},
               {"format", {{"provider", "parquet"}, {"options", Json::object()}}},
               {"schemaString", json_text({{"type", "struct"}, {"fields", fields}})},
               {"partitionColumns", metadata.partition_columns},
               {"configuration", metadata.configuration},
               {"createdTime", metadata.created / kMillisecond}};
  if (!metadata.name.empty()) json["name"] = metadata.name;
  if (!metadata.description.empty()) json["description"] = metadata.description;
  return json;
}

Result<Metadata> parse_metadata(const Json& action) {
  Metadata metadata{.id = action.at("id"),
                    .partition_columns = action.at("partitionColumns"),
                    .configuration = properties(action, "configuration"),
                    .created = milliseconds(action, "createdTime"),
                    .name = optional_text(action, "name"),
                    .description = optional_text(action, "description")};
  const Json schema = TRY(parse_json(action.at("schemaString").get<std::string>()));
  for (const Json& field : schema.at("fields")) {
    const std::optional<Type> type = parse_type(field.at("type"));
    if (!type) return fail(unsupported("the type " + in_quotes(json_text(field.at("type")))));
    metadata.fields.push_back({field.at("name"), *type, field.value("metadata", Json::object())});
  }
  return metadata;
}

Json add_json(const DataFile& file, bool changes_data) {
  return {
      {"path", uri_encode(file.path, "/=")},
      {"partitionValues", file.partition},
      {"size", file.size},
      {"modificationTime", file.modified / kMillisecond},
      {"dataChange", changes_data},
      {"stats", file.statistics.empty() ? json_text({{"numRecords", file.rows}}) : file.statistics},
      {"tags", file.tags}};
}

Json remove_json(const DataFile& file, const Change& change) {
  return {{"path", uri_encode(file.path, "/=")}, {"deletionTimestamp", change.time / kMillisecond},
          {"dataChange", change.changes_data},   {"extendedFileMetadata", true},
          {"partitionValues", file.partition},   {"size", file.size}};
}

Result<std::string> parse_path(const Json& action) {
  std::string path = uri_decode(action.at("path").get<std::string>());
  if (path.starts_with('/') || path.contains(":/") || ("/" + path + "/").contains("/../")) {
    return fail(unsupported("a file outside its folder"));
  }
  return path;
}

Result<DataFile> parse_add(const Json& action) {
  DataFile file{.partition = properties(action, "partitionValues"),
                .size = action.at("size"),
                .modified = milliseconds(action, "modificationTime"),
                .tags = properties(action, "tags")};
  file.path = TRY(parse_path(action));
  if (std::string text = optional_text(action, "stats"); !text.empty()) {
    const Json statistics = TRY(parse_json(text));
    file.rows = statistics.value("numRecords", uint64_t{0});
    if (statistics.size() > 1) file.statistics = std::move(text);
  }
  return file;
}

Json protocol_json(bool locks_out_writers) {
  Json json = {{"minReaderVersion", kReaderVersion}, {"minWriterVersion", kWriterVersion}};
  if (!locks_out_writers) return json;
  json["minWriterVersion"] = kWriterVersionWithFeatures;
  json["writerFeatures"] = Json::array({kOwnFeature});
  return json;
}

Status parse_protocol(const Json& action, Change& change) {
  const int64_t reader = action.at("minReaderVersion"), writer = action.at("minWriterVersion");
  change.locks_out_writers = writer == kWriterVersionWithFeatures &&
                             action.value("writerFeatures", Json()) == Json::array({kOwnFeature});
  if (reader <= kReaderVersion && (writer <= kWriterVersion || change.locks_out_writers)) return {};
  return fail(unsupported(fmt::format("Delta Lake reader {} and writer {}", reader, writer)));
}

Status read_action(const std::string& kind, const Json& action, Commit& commit) {
  Change& change = commit.change;
  if (kind == "protocol") return parse_protocol(action, change);
  if (kind == "metaData") change.metadata = TRY(parse_metadata(action));
  if (kind == "txn") change.counters[action.at("appId")] = action.at("version");
  if (kind == "add") change.added.push_back(TRY(parse_add(action)));
  if (kind == "remove") change.removed.push_back(TRY(parse_path(action)));
  if (kind == "add" || kind == "remove") change.changes_data = action.value("dataChange", true);
  if (kind == "commitInfo") {
    commit.token = action.value("varveToken", "");
    commit.parent = action.value("varveParent", "");
    commit.hash = action.value("varveHash", "");
    change.operation = action.value("operation", "");
    change.time = milliseconds(action, "timestamp");
  }
  return {};
}

}  // namespace

std::vector<Json> actions_of(const Commit& commit, const Snapshot& before) {
  const Change& change = commit.change;
  std::vector<Json> actions;
  const auto add = [&](const char* kind, Json action) {
    actions.emplace_back()[kind] = std::move(action);
  };
  add("commitInfo", {{"timestamp", change.time / kMillisecond},
                     {"operation", change.operation},
                     {"engineInfo", "Varve/" VARVE_VERSION},
                     {"varveToken", commit.token},
                     {"varveParent", commit.parent}});
  if (before.version < 0 || (change.locks_out_writers && !before.locks_out_writers))
    add("protocol", protocol_json(change.locks_out_writers));
  if (change.metadata) add("metaData", metadata_json(*change.metadata));
  for (const auto& [name, version] : change.counters) {
    add("txn", {{"appId", name}, {"version", version}});
  }
  const std::unordered_set<std::string_view> removed(change.removed.begin(), change.removed.end());
  for (const DataFile& file : before.files) {
    if (removed.contains(file.path)) add("remove", remove_json(file, change));
  }
  for (const DataFile& file : change.added) add("add", add_json(file, change.changes_data));
  return actions;
}

Status add_action(const Json& action, Commit& commit) {
  try {
    for (const auto& [kind, body] : action.get_ref<const Json::object_t&>()) {
      if (!body.is_null()) TRY(read_action(kind, body, commit));
    }
  } catch (const Json::exception& problem) {
    return fail(data_error("bad-json", problem.what(), "run `varve verify`"));
  }
  return {};
}

}  // namespace varve::delta
