#include "pg/values/json.h"

#include <simdjson.h>

#include <nlohmann/json.hpp>

#include "pg/values/faults.h"
#include "pg/values/numeric.h"

namespace varve::pg::json {
namespace {

constexpr int kDeepest = 1000;

struct Part {
  std::string key;  // It is empty in an array.
  std::string value;
};
using Parts = std::vector<Part>;

char first_of(std::string_view json) {
  const size_t at = json.find_first_not_of(" \t\r\n");
  return at == std::string_view::npos ? 'n' : json[at];
}

bool is_object(std::string_view json) { return first_of(json) == '{'; }
bool is_array(std::string_view json) { return first_of(json) == '['; }
bool is_scalar(std::string_view json) { return !is_object(json) && !is_array(json); }

// The document is valid until the next call on this thread.
simdjson::simdjson_result<simdjson::ondemand::document> document_of(std::string_view json) {
  thread_local simdjson::ondemand::parser parser;
  thread_local std::string padded;
  padded.reserve(json.size() + simdjson::SIMDJSON_PADDING);
  padded.assign(json);
  return parser.iterate(padded.data(), padded.size(), padded.capacity());
}

// Returns the members or the items, each as it is spelled. A scalar has none.
Parts parts_of(std::string_view json) {
  Parts parts;
  if (is_scalar(json)) return parts;
  const auto add = [&](std::string_view key, auto value) {
    std::string own(key);
    std::string_view raw;
    if (value.raw_json().get(raw) != simdjson::SUCCESS) return false;
    parts.push_back(
        {std::move(own), std::string(raw.substr(0, raw.find_last_not_of(" \t\r\n") + 1))});
    return true;
  };
  auto document = document_of(json);
  if (is_array(json)) {
    for (auto item : document.get_array()) {
      if (!add("", item)) break;
    }
    return parts;
  }
  for (auto member : document.get_object()) {
    std::string_view key;
    if (member.unescaped_key().get(key) != simdjson::SUCCESS || !add(key, member.value())) break;
  }
  return parts;
}

// A jsonb's keys are in order of length, and of two that are equal the last counts.
std::string assembled(Parts parts, bool as_object) {
  std::ranges::stable_sort(parts, {}, [](const Part& part) {
    return std::pair(part.key.size(), std::string_view(part.key));
  });
  std::vector<std::string> texts;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (as_object && i + 1 < parts.size() && parts[i + 1].key == parts[i].key) continue;
    texts.push_back(as_object ? quote(parts[i].key) + ": " + parts[i].value : parts[i].value);
  }
  return as_object ? "{" + join(texts) + "}" : "[" + join(texts) + "]";
}

Result<std::string> respelled(std::string_view json, int depth) {
  if (depth > kDeepest) return fault(sqlstate::kTooComplex, "the JSON is nested too deeply");
  if (first_of(json) == '"') return quote(*as_text(json));
  if (type_name(json) == "number") return TRY(Numeric::parse(*as_text(json))).text();
  if (is_scalar(json)) return as_text(json).value_or("null");
  Parts parts = parts_of(json);
  for (Part& part : parts) part.value = TRY(respelled(part.value, depth + 1));
  return assembled(std::move(parts), is_object(json));
}

// A position below 0 counts from the end.
Parts::iterator find_item(Parts& parts, int64_t position) {
  if (position < 0) position += std::ssize(parts);
  return position >= 0 && position < std::ssize(parts) ? parts.begin() + position : parts.end();
}

Parts::iterator find_step(std::string_view json, Parts& parts, const Text& step) {
  if (step && is_object(json)) return std::ranges::find_last(parts, *step, &Part::key).begin();
  const std::optional<int64_t> position = step.and_then(parse_integer);
  return position ? find_item(parts, *position) : parts.end();
}

// With no value, it removes what the path leads to.
std::string changed(std::string_view json, std::span<const Text> path, const Text& value,
                    bool creates) {
  if (path.empty() || is_scalar(json)) return std::string(json);
  Parts parts = parts_of(json);
  const auto found = find_step(json, parts, path[0]);
  if (found == parts.end()) {
    if (!creates || path.size() > 1 || !path[0]) return std::string(json);
    const bool goes_first = is_array(json) && path[0]->starts_with('-');
    parts.insert(goes_first ? parts.begin() : parts.end(),
                 {is_object(json) ? *path[0] : "", *value});
  } else if (path.size() > 1 || value) {
    found->value =
        path.size() > 1 ? changed(found->value, path.subspan(1), value, creates) : *value;
  } else {
    parts.erase(found);
  }
  return assembled(std::move(parts), is_object(json));
}

bool includes(std::string_view json, std::string_view part) {
  if (type_name(json) != type_name(part)) return false;
  if (type_name(json) == "number")
    return calculate(json, "-", part).value_or("1").find_first_not_of("0.") == std::string::npos;
  if (is_scalar(json)) return json == part;
  const Parts own = parts_of(json);
  return std::ranges::all_of(parts_of(part), [&](const Part& wanted) {
    return std::ranges::any_of(own, [&](const Part& one) {
      return one.key == wanted.key && includes(one.value, wanted.value);
    });
  });
}

std::string indented(std::string_view json, const std::string& margin) {
  if (is_scalar(json)) return std::string(json);
  const std::string inner = margin + "    ";
  std::vector<std::string> lines;
  for (const auto& [key, value] : parts_of(json))
    lines.push_back(inner + (is_object(json) ? quote(key) + ": " : "") + indented(value, inner));
  return json.front() + join(lines, ",") + margin + json.back();
}

std::unexpected<Error> not_a(std::string_view type, std::string_view json) {
  return fault(
      sqlstate::kBadArgument,
      fmt::format("a JSON {} is needed here, and this is of the type {}", type, type_name(json)));
}

// Returns the key of a member, or the text of an item that is a string.
Text name_of(const Part& part, bool is_member) {
  return is_member ? part.key : first_of(part.value) == '"' ? as_text(part.value) : std::nullopt;
}

}  // namespace

Result<std::string> checked(std::string_view text) {
  if (!nlohmann::ordered_json::accept(text)) return bad_input("json", text);
  return std::string(text);
}

Result<std::string> canonical(std::string_view text) { return respelled(TRY(checked(text)), 0); }

std::string quote(std::string_view text) { return nlohmann::ordered_json(text).dump(); }

std::string pretty(std::string_view json) { return indented(json, "\n"); }

std::string type_name(std::string_view json) {
  const char c = first_of(json);
  if (c == '{' || c == '[') return c == '{' ? "object" : "array";
  if (c == 't' || c == 'f') return "boolean";
  return c == '"' ? "string" : c == 'n' ? "null" : "number";
}

Text as_text(std::string_view json) {
  if (first_of(json) == 'n') return std::nullopt;
  std::string_view text;
  if (first_of(json) == '"' && document_of(json).get_string().get(text) == simdjson::SUCCESS)
    return std::string(text);
  json.remove_prefix(json.find(first_of(json)));
  return std::string(json.substr(0, json.find_last_not_of(" \t\r\n") + 1));
}

Result<Text> scalar(std::string_view json, std::string_view type) {
  if (first_of(json) != 'n' && type_name(json) != type) return not_a(type, json);
  return as_text(json);
}

Text member(std::string_view json, std::string_view key) {
  return is_object(json) ? at_path(json, {std::string(key)}) : std::nullopt;
}

Text item(std::string_view json, int64_t position) {
  return is_array(json) ? at_path(json, {fmt::to_string(position)}) : std::nullopt;
}

Text at_path(std::string_view json, const Texts& path) {
  std::string reached(json);
  for (const Text& step : path) {
    Parts parts = parts_of(reached);
    const auto found = find_step(reached, parts, step);
    if (found == parts.end()) return std::nullopt;
    reached = std::move(found->value);
  }
  return reached;
}

Result<Texts> keys(std::string_view object) {
  if (!is_object(object)) return not_a("object", object);
  Texts all;
  for (Part& part : parts_of(object)) all.emplace_back(std::move(part.key));
  return all;
}

Result<Texts> values(std::string_view json, std::string_view type) {
  if (type_name(json) != type) return not_a(type, json);
  Texts all;
  for (Part& part : parts_of(json)) all.emplace_back(std::move(part.value));
  return all;
}

bool contains(std::string_view json, std::string_view part) {
  return includes(json, is_array(json) && is_scalar(part) ? fmt::format("[{}]", part) : part);
}

int64_t count_present(std::string_view json, const Texts& keys) {
  Texts own;
  for (const Part& part : is_scalar(json) ? Parts{{"", std::string(json)}} : parts_of(json))
    own.push_back(name_of(part, is_object(json)));
  return std::ranges::count_if(
      keys, [&](const Text& key) { return key && std::ranges::contains(own, key); });
}

std::string concatenated(std::string_view left, std::string_view right) {
  const bool merges = is_object(left) && is_object(right);
  Parts parts;
  for (const std::string_view side : {left, right})
    parts.append_range(merges || is_array(side) ? parts_of(side) : Parts{{"", std::string(side)}});
  return assembled(std::move(parts), merges);
}

Result<std::string> without_keys(std::string_view json, const Texts& keys) {
  if (is_scalar(json)) return not_a("object or array", json);
  Parts parts = parts_of(json);
  std::erase_if(parts, [&](const Part& part) {
    const Text name = name_of(part, is_object(json));
    return name && std::ranges::contains(keys, name);
  });
  return assembled(std::move(parts), is_object(json));
}

Result<std::string> without_item(std::string_view json, int64_t position) {
  if (!is_array(json)) return not_a("array", json);
  return without_path(json, {fmt::to_string(position)});
}

std::string without_path(std::string_view json, const Texts& path) {
  return changed(json, path, std::nullopt, false);
}

std::string with_path(std::string_view json, const Texts& path, std::string_view value,
                      bool creates) {
  return changed(json, path, std::string(value), creates);
}

std::string without_nulls(std::string_view json) {
  if (is_scalar(json)) return std::string(json);
  Parts parts = parts_of(json);
  if (is_object(json)) std::erase_if(parts, [](const Part& part) { return part.value == "null"; });
  for (Part& part : parts) part.value = without_nulls(part.value);
  return assembled(std::move(parts), is_object(json));
}

}  // namespace varve::pg::json
