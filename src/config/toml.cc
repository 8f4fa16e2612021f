#include "config/toml.h"

#include <fmt/format.h>

#include <algorithm>

#define TOML_EXCEPTIONS 0
#define TOML_ENABLE_FORMATTERS 0
#include <toml++/toml.h>

#include "base/text.h"

namespace varve::config {
namespace {

Node convert(const toml::node& source, std::string_view key, const std::string& file) {
  Node node{.kind = Node::Other,
            .key = std::string(key),
            .file = file,
            .line = source.source().begin.line};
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
  } else if (const auto* date = source.as_date()) {
    // A date or a time of day means the same with or without quotes.
    const toml::date day = date->get();
    node.kind = Node::Text;
    node.text = fmt::format("{:04}-{:02}-{:02}", day.year, day.month, day.day);
  } else if (const auto* time = source.as_time()) {
    const toml::time clock = time->get();
    node.kind = Node::Text;
    node.text = fmt::format("{:02}:{:02}:{:02}", clock.hour, clock.minute, clock.second);
  } else if (const auto* list = source.as_array()) {
    node.kind = Node::List;
    for (const toml::node& item : *list) node.children.push_back(convert(item, key, file));
  } else if (const auto* table = source.as_table()) {
    node.kind = Node::Table;
    std::vector<const toml::key*> keys;
    for (const auto& [name, value] : *table) keys.push_back(&name);
    std::ranges::sort(keys, [](auto* a, auto* b) { return a->source().begin < b->source().begin; });
    for (const toml::key* name : keys)
      node.children.push_back(convert(*table->get(*name), *name, file));
  }
  return node;
}

}  // namespace

const Node* Node::child(std::string_view key) const {
  const auto found = std::ranges::find(children, key, &Node::key);
  return found == children.end() ? nullptr : &*found;
}

Node* Node::child(std::string_view key) {
  return const_cast<Node*>(std::as_const(*this).child(key));
}

Result<Node> parse_toml(std::string_view text, const std::string& file) {
  const toml::parse_result parsed = toml::parse(text);
  if (parsed) return convert(parsed.table(), "", file);
  return fail(usage_error("bad-config", std::string(parsed.error().description()),
                          "mend the TOML there; text goes in double quotes")
                  .at(file, parsed.error().source().begin.line));
}

std::string toml_string(std::string_view text) {
  std::string quoted;
  append_json_string(text, quoted);
  // DEL is the one character that JSON leaves bare and TOML does not.
  for (size_t at = 0; (at = quoted.find('\x7F', at)) != quoted.npos;)
    quoted.replace(at, 1, "\\u007f");
  return quoted;
}

}  // namespace varve::config
