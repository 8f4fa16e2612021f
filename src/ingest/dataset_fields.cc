#include "ingest/dataset_fields.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/json.h"
#include "base/text.h"

namespace varve::ingest {

struct DatasetFields::Node {
  std::shared_ptr<const Json> document;
  const Json* object = nullptr;  // It is null for a section that is absent.
  std::string file;
  std::string path;  // It is empty, or ends in a dot.
  std::set<std::string, std::less<>> asked;
  std::vector<DatasetFields> children;

  const Json* find(std::string_view field) {
    asked.emplace(field);
    if (object == nullptr) return nullptr;
    const auto found = object->find(field);
    return found == object->end() || found->is_null() ? nullptr : &*found;
  }

  DatasetFields child(const Json* value, std::string_view name) {
    const std::string child_path = fmt::format("{}{}.", path, name);
    for (const DatasetFields& known : children) {
      if (known.node_->path == child_path) return known;
    }
    DatasetFields& section = children.emplace_back();
    section.node_ = std::make_shared<Node>(document, value, file, child_path);
    return section;
  }
};

namespace {

std::string squeeze(std::string_view text) {
  std::string squeezed = ascii_lower(text);
  std::erase_if(squeezed, [](char c) { return c == ' ' || c == '_' || c == '-'; });
  return squeezed;
}

// Tells whether a field is one of LetsData's about where and as whom its service runs.
bool is_about_hosting(std::string_view field) {
  constexpr std::string_view kFields[] = {"accessGrantRoleArn", "customerAccountForAccess",
                                          "computeEngineType",  "memoryLimitInMegabytes",
                                          "timeoutInSeconds",   "logLevel"};
  return ascii_lower(field).ends_with("resourcelocation") || std::ranges::contains(kFields, field);
}

bool names_code(std::string_view field) {
  return field.contains("ClassName") || field.starts_with("artifact");
}

}  // namespace

Result<DatasetFields> DatasetFields::parse(std::string_view text, std::string file) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  Result<Json> parsed = parse_json(text);
  if (!parsed || !parsed->is_object()) {
    return fail(usage_error("bad-dataset", parsed ? "it is not an object" : parsed.error().message,
                            "a dataset file is one JSON object; see docs/ingest.md")
                    .at(std::move(file), parsed ? 0 : parsed.error().line));
  }
  const auto document = std::make_shared<const Json>(*std::move(parsed));
  DatasetFields root;
  root.node_ = std::make_shared<Node>(document, document.get(), std::move(file));
  return root;
}

bool DatasetFields::has(std::string_view field) const { return node_->find(field) != nullptr; }

std::vector<std::string> DatasetFields::fields() const {
  std::vector<std::string> names;
  if (node_->object == nullptr) return names;
  for (const auto& member : node_->object->items()) names.push_back(member.key());
  return names;
}

Error DatasetFields::error(std::string_view field, std::string_view problem,
                           std::string hint) const {
  const std::vector<std::string> present = fields();
  if (!std::ranges::contains(present, field)) {
    const auto slip = nearest(field, present);
    if (slip && !node_->asked.contains(*slip)) hint = in_quotes(*slip) + " may be a slip for it";
  }
  return usage_error("bad-dataset", fmt::format("{}{} {}", node_->path, field, problem),
                     std::move(hint))
      .at(node_->file);
}

Result<std::string> DatasetFields::text(std::string_view field,
                                        std::optional<std::string_view> otherwise) const {
  const Json* value = node_->find(field);
  if (value == nullptr && otherwise) return std::string(*otherwise);
  if (value == nullptr) return fail(error(field, "is missing", "add it; see docs/ingest.md"));
  if (!value->is_string()) return fail(error(field, "must be text", "put it in double quotes"));
  return value->get<std::string>();
}

Result<int64_t> DatasetFields::integer(std::string_view field, int64_t least, int64_t most,
                                       std::optional<int64_t> otherwise) const {
  const Json* value = node_->find(field);
  if (value == nullptr && otherwise) return *otherwise;
  const std::string hint = fmt::format("give a whole number from {} to {}", least, most);
  if (value == nullptr) return fail(error(field, "is missing", hint));
  const auto number = parse_integer(value->is_string() ? TRY(text(field)) : json(field));
  if (number && *number >= least && *number <= most) return *number;
  return fail(error(field, "cannot be " + printable(json(field)), hint));
}

Result<bool> DatasetFields::flag(std::string_view field, bool otherwise) const {
  const Json* value = node_->find(field);
  if (value == nullptr) return otherwise;
  if (value->is_boolean()) return value->get<bool>();
  return fail(error(field, "cannot be " + printable(json(field)), "give true or false"));
}

Result<Duration> DatasetFields::duration(std::string_view field, Duration otherwise) const {
  constexpr double kMostSeconds = 1e9;
  const Json* value = node_->find(field);
  if (value == nullptr) return otherwise;
  std::optional<Duration> span;
  if (value->is_string()) span = parse_duration(value->get<std::string>());
  if (value->is_number() && value->get<double>() >= 0 && value->get<double>() < kMostSeconds)
    span = static_cast<Duration>(value->get<double>() * kSecond);
  if (span) return *span;
  return fail(error(field, "cannot be " + printable(json(field)),
                    R"(give a number of seconds, or text such as "250ms" or "5m")"));
}

Result<std::string> DatasetFields::choice(std::string_view field,
                                          const std::vector<std::string>& choices,
                                          std::optional<std::string_view> otherwise) const {
  const std::string hint = "choose one of " + join(choices);
  if (!has(field) && otherwise) return std::string(*otherwise);
  if (!has(field)) return fail(error(field, "is missing", hint));
  const std::string given = TRY(text(field));
  const auto found = std::ranges::find(choices, squeeze(given), squeeze);
  if (found != choices.end()) return *found;
  return fail(error(field, "cannot be " + in_quotes(given), suggest(given, choices, hint)));
}

Result<DatasetFields> DatasetFields::section(std::string_view field) const {
  const Json* value = node_->find(field);
  if (value == nullptr || value->is_object()) return node_->child(value, field);
  return fail(error(field, "must be an object", "write it as {...}"));
}

Result<std::vector<DatasetFields>> DatasetFields::sections(std::string_view field) const {
  const Json* value = node_->find(field);
  std::vector<DatasetFields> items;
  if (value == nullptr) return items;
  if (!value->is_array() || !std::ranges::all_of(*value, &Json::is_object))
    return fail(error(field, "must be a list of objects", "write it as [{...}, {...}]"));
  for (const Json& item : *value)
    items.push_back(node_->child(&item, fmt::format("{}[{}]", field, items.size())));
  return items;
}

Result<std::vector<std::string>> DatasetFields::texts(std::string_view field) const {
  const Json* value = node_->find(field);
  if (value == nullptr) return std::vector<std::string>();
  if (!value->is_array() || !std::ranges::all_of(*value, &Json::is_string))
    return fail(error(field, "must be a list of texts", R"(write it as ["one", "two"])"));
  return value->get<std::vector<std::string>>();
}

std::string DatasetFields::json(std::string_view field) const {
  const Json* value = node_->find(field);
  return value == nullptr ? "" : json_text(*value);
}

Result<std::vector<Error>> DatasetFields::check_unread() const {
  const std::vector<std::string> known(node_->asked.begin(), node_->asked.end());
  std::vector<Error> warnings;
  for (const std::string& field : fields()) {
    if (node_->asked.contains(field) || is_about_hosting(field)) continue;
    if (names_code(field)) {
      return fail(error(field, "names Java or Python code, which Varve does not load",
                        "remove it, and name a command in \"handler\" or describe the records "
                        "with \"format\" or markers; see docs/ingest.md"));
    }
    if (const auto meant = nearest(field, known))
      return fail(error(field, "is not a field", "did you mean " + in_quotes(*meant) + "?"));
    warnings.push_back(error(field, "has no effect here", "remove it"));
  }
  for (const DatasetFields& child : node_->children)
    warnings.append_range(TRY(child.check_unread()));
  return warnings;
}

}  // namespace varve::ingest
