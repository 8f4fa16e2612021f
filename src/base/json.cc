#include "base/json.h"

#include <algorithm>

namespace varve {
namespace {

// The depth is limited because copying and printing a value recurse. Parsing does not, and with a
// callback to count the depth it would take quadratic time over a list of objects.
bool is_too_deep(const Json& value, int depth) {
  constexpr int kMaxDepth = 512;
  return depth > kMaxDepth ||
         (value.is_structured() && std::ranges::any_of(value, [&](const Json& part) {
            return is_too_deep(part, depth + 1);
          }));
}

}  // namespace

std::string json_text(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Result<Json> parse_json(std::string_view text) {
  Error error = data_error("bad-json", "JSON is nested too deeply", "mend the JSON there");
  try {
    Json json = Json::parse(text);
    if (!is_too_deep(json, 0)) return json;
  } catch (const Json::parse_error& problem) {
    const std::string_view what = problem.what();
    error.message = "not JSON: " + std::string(what.substr(what.find(": ") + 2));
    error.line = 1 + std::ranges::count(text.substr(0, problem.byte), '\n');
  } catch (const Json::exception& problem) {
    error.message = std::string("not JSON: ") + problem.what();
  }
  return fail(std::move(error));
}

Json error_to_json(const Error& error) {
  Json json = {{"code", error.code},
               {"message", error.message},
               {"hint", error.hint},
               {"file", error.file.empty() ? Json() : Json(error.file)},
               {"line", error.line == 0 ? Json() : Json(error.line)}};
  if (error.column != 0) json["column"] = error.column;
  return json;
}

std::string Error::json() const { return json_text(error_to_json(*this)); }

Json errors_to_json(std::span<const Error> errors) {
  Json list = Json::array();
  for (const Error& error : errors) list.push_back(error_to_json(error));
  return list;
}

Error error_from_json(const Json& json, ErrorKind kind) {
  const Json &file = json.at("file"), &line = json.at("line");
  return {kind,
          json.at("code"),
          json.at("message"),
          json.at("hint"),
          file.is_null() ? "" : file.get<std::string>(),
          line.is_null() ? 0 : line.get<uint64_t>()};
}

}  // namespace varve
