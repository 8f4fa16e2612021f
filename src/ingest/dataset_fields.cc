#include "ingest/dataset_fields.h"

#include <algorithm>

#include "base/json.h"
#include "base/text.h"

namespace varve::ingest {
namespace {

using config::Node;

std::string squeeze(std::string_view text) {
  std::string squeezed = ascii_lower(text);
  std::erase_if(squeezed, [](char c) { return c == ' ' || c == '_' || c == '-'; });
  return squeezed;
}

std::optional<Duration> text_or_seconds(const Node& value) {
  constexpr double kMostSeconds = 1e9;
  if (value.kind == Node::Text) return parse_duration(value.text);
  if (value.kind != Node::Fraction || value.number < 0 || value.number >= kMostSeconds) return {};
  return static_cast<Duration>(value.number * kSecond);
}

constexpr config::Dialect kDataset = {
    .error_code = "bad-dataset",
    .shares_fault = true,
    .name = [](std::string_view path,
               std::string_view key) { return std::string(path).append(key); },
    .fold = squeeze,
    .integer = [](const Node& value) { return parse_integer(value.text); },
    .duration = text_or_seconds,
    .duration_hint = R"(give a number of seconds, or text such as "250ms" or "5m")",
    .sections_hint = "write it as [{...}, {...}]"};

// JSON has one kind of number. Every scalar keeps its spelling as its text, so a whole number reads
// the same with quotes or without.
Node convert(const Json& value, const std::string& key, const std::string& file) {
  Node node{.kind = Node::Null, .key = key, .file = file};
  if (value.is_structured()) {
    node.kind = value.is_object() ? Node::Table : Node::List;
    for (const auto& member : value.items())
      node.children.push_back(convert(member.value(), member.key(), file));
    return node;
  }
  node.text = value.is_string() ? value.get<std::string>() : json_text(value);
  if (value.is_string()) {
    node.kind = Node::Text;
  } else if (value.is_number()) {
    node.kind = Node::Fraction;
    node.number = value.get<double>();
  } else if (value.is_boolean()) {
    node.kind = Node::Boolean;
    node.integer = value.get<bool>() ? 1 : 0;
  }
  return node;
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

Result<Section> parse_dataset(std::string_view text, const std::string& file) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  const Result<Json> parsed = parse_json(text);
  if (parsed && parsed->is_object())
    return Section(std::make_shared<Node>(convert(*parsed, "", file)), kDataset);
  return fail(usage_error("bad-dataset", parsed ? "it is not an object" : parsed.error().message,
                          "a dataset file is one JSON object; see docs/ingest.md")
                  .at(file, parsed ? 0 : parsed.error().line));
}

std::string json_of(const Node& value) {
  if (value.kind == Node::Text) return json_text(value.text);
  const bool is_object = value.kind == Node::Table;
  if (!is_object && value.kind != Node::List) return value.text;
  std::string members;
  for (const Node& member : value.children) {
    if (!members.empty()) members += ',';
    members += (is_object ? json_text(member.key) + ":" : "") + json_of(member);
  }
  return is_object ? "{" + members + "}" : "[" + members + "]";
}

Result<std::vector<Error>> check_unread(const Section& section) {
  TRY(section.status());
  std::vector<Error> warnings;
  for (const auto& [node, meant] : section.unread()) {
    const std::string& field = node->key;
    if (is_about_hosting(field)) continue;
    if (names_code(field)) {
      return fail(
          section.error(field, "names Java or Python code, which Varve does not load",
                        "remove it, and name a command in \"handler\" or describe the records "
                        "with \"format\" or markers; see docs/ingest.md"));
    }
    if (meant)
      return fail(
          section.error(field, "is not a field", "did you mean " + in_quotes(*meant) + "?"));
    warnings.push_back(section.error(field, "has no effect here", "remove it"));
  }
  for (const Section& inner : section.opened()) warnings.append_range(TRY(check_unread(inner)));
  return warnings;
}

}  // namespace varve::ingest
