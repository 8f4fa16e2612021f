#include "config/section.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace varve::config {

const Node* Section::take(std::string_view key, Node::Kind kind, std::string_view wanted) {
  asked_.emplace_back(key);
  const Node* node = node_->child(key);
  if (node == nullptr || node->kind == kind) return node;
  if (kind == Node::Fraction && node->kind == Node::Integer) return node;
  reject(key, in_quotes(key) + " has the wrong kind of value", fmt::format("give {}", wanted));
  return nullptr;
}

std::vector<std::string> Section::keys() const {
  std::vector<std::string> keys;
  keys.reserve(node_->children.size());
  for (const Node& node : node_->children) keys.push_back(node.key);
  return keys;
}

std::string Section::text(std::string_view key) {
  const Node* node = take(key, Node::Text, "text in double quotes");
  return node != nullptr ? node->text : "";
}

std::string Section::required_text(std::string_view key, std::string_view example) {
  std::string value = text(key);
  if (value.empty()) {
    reject(key, in_quotes(key) + " is missing", fmt::format("add {} = \"{}\"", key, example));
  }
  return value;
}

std::vector<std::string> Section::texts(std::string_view key) {
  constexpr std::string_view kWanted = R"(a list of texts, such as ["a", "b"])";
  const Node* list = take(key, Node::List, kWanted);
  if (list == nullptr) return {};
  std::vector<std::string> values;
  for (const Node& item : list->children) {
    if (item.kind != Node::Text) {
      reject(key, in_quotes(key) + " holds more than text", fmt::format("give {}", kWanted));
    }
    values.push_back(item.text);
  }
  return values;
}

std::string Section::choice(std::string_view key, const std::vector<std::string>& default_first) {
  std::string value = text(key);
  if (std::ranges::contains(default_first, value)) return value;
  if (has(key)) {
    reject(key, fmt::format("{} cannot be {}", key, in_quotes(value)),
           suggest(value, default_first, "give one of: " + join(default_first)));
  }
  return default_first.front();
}

bool Section::flag(std::string_view key, bool otherwise) {
  const Node* node = take(key, Node::Boolean, "true or false");
  return node != nullptr ? node->integer != 0 : otherwise;
}

uint64_t Section::count(std::string_view key, uint64_t otherwise) {
  const Node* node = take(key, Node::Integer, "a whole number");
  if (node == nullptr) return otherwise;
  if (node->integer < 0) reject(key, in_quotes(key) + " is negative", "give 0 or more");
  return node->integer;
}

double Section::share(std::string_view key, double otherwise) {
  const Node* node = take(key, Node::Fraction, "a number from 0 to 1");
  if (node == nullptr) return otherwise;
  if (!(node->number >= 0 && node->number <= 1)) {
    reject(key, in_quotes(key) + " is out of range", "give a share from 0 to 1, such as 0.5");
  }
  return node->number;
}

std::optional<Duration> Section::duration(std::string_view key) {
  std::string value = text(key);
  const auto span = parse_duration(value);
  if (has(key) && span.value_or(0) == 0) {
    reject(key, in_quotes(value) + " is not a length of time",
           R"(give a whole number and s, m, h, d, w or y, such as "36h")");
  }
  return span;
}

Section Section::section(std::string_view key) {
  static const Node kEmpty;
  const Node* node = take(key, Node::Table, "a table, such as { name = \"value\" }");
  Section inner(node != nullptr ? *node : kEmpty);
  if (node == nullptr && has(key)) inner.fault_ = fault_;
  return inner;
}

std::vector<Section> Section::sections(std::string_view key) {
  const std::string wanted = fmt::format("a [[{}]] section for each", key);
  const Node* list = take(key, Node::List, wanted);
  if (list == nullptr) return {};
  std::vector<Section> sections;
  for (const Node& item : list->children) {
    if (item.kind == Node::Table) {
      sections.emplace_back(item);
    } else {
      reject(key, in_quotes(key) + " has the wrong kind of value", "give " + wanted);
    }
  }
  return sections;
}

void Section::reject(std::string_view key, std::string message, std::string hint) {
  if (!fault_) return;
  const Node& node = has(key) ? *node_->child(key) : *node_;
  fault_ =
      fail(usage_error("bad-config", std::move(message), std::move(hint)).at(node.file, node.line));
}

Status Section::finish() const {
  for (const Node& node : node_->children) {
    if (std::ranges::contains(asked_, node.key)) continue;
    return fail(usage_error("unknown-key", "unknown key " + in_quotes(node.key),
                            suggest(node.key, asked_, "the keys here are: " + join(asked_)))
                    .at(node.file, node.line));
  }
  return fault_;
}

}  // namespace varve::config
