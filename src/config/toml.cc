#include "config/toml.h"

#include <fmt/format.h>

#include <algorithm>

#define TOML_EXCEPTIONS 0
#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

namespace varve::config {
namespace {

Node convert(const toml::node& source, std::string_view key) {
  Node node{.kind = Node::Other, .key = std::string(key), .line = source.source().begin.line};
  if (const auto* text = source.as_string()) {
    node.kind = Node::Text;
    node.text = text->get();
  } else if (const auto* integer = source.as_integer()) {
    node.kind = Node::Integer;
    node.integer = integer->get();
    node.number = static_cast<double>(node.integer);
  } else if (const auto* fraction = source.as_floating_point()) {
    node.kind = Node::Fraction;
    node.number = fraction->get();
  } else if (const auto* boolean = source.as_boolean()) {
    node.kind = Node::Boolean;
    node.integer = boolean->get() ? 1 : 0;
  } else if (const auto* list = source.as_array()) {
    node.kind = Node::List;
    for (const toml::node& item : *list) node.children.push_back(convert(item, key));
  } else if (const auto* table = source.as_table()) {
    node.kind = Node::Table;
    std::vector<const toml::key*> keys;
    for (const auto& [name, value] : *table) keys.push_back(&name);
    std::ranges::sort(keys, [](auto* a, auto* b) { return a->source().begin < b->source().begin; });
    for (const toml::key* name : keys) node.children.push_back(convert(*table->get(*name), *name));
  }
  return node;
}

}  // namespace

Result<Node> parse_toml(std::string_view text) {
  const toml::parse_result parsed = toml::parse(text);
  if (parsed) return convert(parsed.table(), "");
  return fail(usage_error("bad-config", std::string(parsed.error().description()),
                          "mend the TOML there; text goes in double quotes")
                  .at("", parsed.error().source().begin.line));
}

std::string toml_string(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') {
      quoted += {'\\', c};
    } else if (static_cast<uint8_t>(c) < 0x20 || c == 0x7F) {
      quoted += fmt::format("\\u{:04x}", static_cast<int>(c));
    } else {
      quoted += c;
    }
  }
  return quoted + '"';
}

}  // namespace varve::config
