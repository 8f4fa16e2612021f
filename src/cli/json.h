// The summaries that --json prints.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <span>

#include "cli/terminal.h"

namespace varve::cli {

using Json = nlohmann::ordered_json;

inline Json json_of(const Error& error) { return Json::parse(error.json()); }

inline Json json_of(const Status& status) { return status ? Json() : json_of(status.error()); }

inline Json json_of(std::span<const Error> errors) {
  Json list = Json::array();
  for (const Error& error : errors) list.push_back(json_of(error));
  return list;
}

inline Json json_of(std::optional<Instant> time) {
  return time ? Json(format_instant(*time)) : Json();
}

// Broken UTF-8, which a file's name can hold, is replaced.
inline void print_json(const Json& json) {
  print(json.dump(-1, ' ', false, Json::error_handler_t::replace));
}

}  // namespace varve::cli
