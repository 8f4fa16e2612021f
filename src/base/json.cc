#include "base/json.h"

#include <algorithm>

namespace varve {

std::string json_text(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Result<Json> parse_json(std::string_view text) {
  // The depth is limited because copying and printing a value recurse.
  constexpr int kMaxDepth = 512;
  bool too_deep = false;
  const auto limit_depth = [&](int depth, Json::parse_event_t, Json&) {
    too_deep |= depth > kMaxDepth;
    return !too_deep;
  };
  Error error = data_error("bad-json", "JSON is nested too deeply", "mend the JSON there");
  try {
    Json json = Json::parse(text, limit_depth);
    if (!too_deep) return json;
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
  return {{"code", error.code},
          {"message", error.message},
          {"hint", error.hint},
          {"file", error.file.empty() ? Json() : Json(error.file)},
          {"line", error.line == 0 ? Json() : Json(error.line)}};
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
