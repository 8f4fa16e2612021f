#include "formats/json/compact.h"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "base/text.h"
#include "formats/json/value.h"
#include "formats/limits.h"

namespace varve::formats {
namespace {

namespace od = simdjson::ondemand;
using simdjson::error_code;

// Numbers are checked here, since simdjson would refuse one that a double cannot hold.
bool is_json_number(std::string_view token) {
  const char* at = token.data();
  const char* const end = at + token.size();
  const auto take = [&](char c) {
    const bool is_next = at != end && *at == c;
    if (is_next) ++at;
    return is_next;
  };
  const auto digits = [&] {
    const char* const first = at;
    while (at != end && is_digit(*at)) ++at;
    return at != first;
  };
  take('-');
  if (!take('0') && !digits()) return false;
  if (take('.') && !digits()) return false;
  if (take('e') || take('E')) {
    if (!take('+')) take('-');
    if (!digits()) return false;
  }
  return at == end;
}

error_code append_array(od::value& value, size_t depth, std::string& out) {
  od::array array;
  TRY_JSON(value.get_array().get(array));
  out += '[';
  const size_t start = out.size();
  for (auto result : array) {
    od::value element;
    TRY_JSON(result.get(element));
    if (out.size() != start) out += ',';
    TRY_JSON(append_json_value(element, depth + 1, out));
  }
  out += ']';
  return simdjson::SUCCESS;
}

error_code append_object(od::value& value, size_t depth, std::string& out) {
  od::object object;
  TRY_JSON(value.get_object().get(object));
  std::vector<std::pair<std::string_view, std::string>> members;
  for (auto result : object) {
    od::field field;
    TRY_JSON(std::move(result).get(field));
    auto& [name, text] = members.emplace_back();
    TRY_JSON(field.unescaped_key().get(name));
    TRY_JSON(append_json_value(field.value(), depth + 1, text));
  }
  std::ranges::stable_sort(members, {}, [](const auto& member) { return member.first; });
  out += '{';
  for (const auto& [name, text] : members) {
    if (&name != &members.front().first) out += ',';
    append_json_string(name, out);
    out.append(":").append(text);
  }
  out += '}';
  return simdjson::SUCCESS;
}

error_code append_document(std::string_view text, std::string& out) {
  thread_local od::parser parser;  // It is kept only to reuse its memory.
  // simdjson reads a lone scalar by other calls than one in an array.
  std::string wrapped = "[" + std::string(text) + "]";
  od::document document;
  TRY_JSON(parser.iterate(simdjson::pad(wrapped)).get(document));
  od::array array;
  TRY_JSON(document.get_array().get(array));
  size_t count = 0;
  for (auto result : array) {
    od::value value;
    TRY_JSON(result.get(value));
    TRY_JSON(append_json_value(value, 0, out));
    ++count;
  }
  return count == 1 && document.at_end() ? simdjson::SUCCESS : simdjson::TRAILING_CONTENT;
}

}  // namespace

error_code read_json_literal(od::value& value, std::string_view& text) {
  text = value.raw_json_token();
  while (!text.empty() && text.back() <= ' ' && text.back() > 0) text.remove_suffix(1);
  // The last three are not JSON, but Python writes them.
  const bool known = is_json_number(text) || text == "true" || text == "false" || text == "null" ||
                     text == "NaN" || text == "Infinity" || text == "-Infinity";
  return known ? simdjson::SUCCESS : simdjson::TAPE_ERROR;
}

error_code append_json_value(od::value& value, size_t depth, std::string& out) {
  const char first = *value.raw_json_token().data();
  if (first == '[' || first == '{') {
    if (depth >= kMaxJsonDepth) return simdjson::DEPTH_ERROR;
    return first == '[' ? append_array(value, depth, out) : append_object(value, depth, out);
  }
  std::string_view text;
  if (first == '"') {
    TRY_JSON(value.get_string().get(text));
    append_json_string(text, out);
  } else {
    TRY_JSON(read_json_literal(value, text));
    out += text;
  }
  return simdjson::SUCCESS;
}

bool append_compact_json(std::string_view text, std::string& out) {
  return append_document(text, out) == simdjson::SUCCESS;
}

}  // namespace varve::formats
