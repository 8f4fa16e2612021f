#include "config/section.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "base/text.h"

namespace varve::config {
namespace {

constexpr Dialect kToml = {
    .error_code = "bad-config",
    .shares_fault = false,
    .name = [](std::string_view, std::string_view key) { return in_quotes(key); },
    .fold = [](std::string_view word) { return std::string(word); },
    .integer =
        [](const Node& value) {
          return value.kind == Node::Integer ? std::optional(value.integer) : std::nullopt;
        },
    .duration =
        [](const Node& value) {
          const auto span = parse_duration(value.text);
          return span == 0 ? std::nullopt : span;
        },
    .duration_hint = R"(give a whole number and s, m, h, d, w or y, such as "36h")",
    .sections_hint = "start each with its name in double brackets, as in [[grants]]"};

}  // namespace

Section::Section() : Section(std::make_shared<Node>(), kToml) {}

Section::Section(const Node& node) : Section({std::shared_ptr<Node>(), &node}, kToml) {}

Section::Section(std::shared_ptr<const Node> node, const Dialect& dialect)
    : state_(std::make_shared<State>(std::move(node), &dialect)) {}

const Node* Section::find(std::string_view key) const {
  if (!std::ranges::contains(state_->asked, key)) state_->asked.emplace_back(key);
  const Node* node = state_->node->child(key);
  return node != nullptr && node->kind != Node::Null ? node : nullptr;
}

const Node* Section::take(std::string_view key, Node::Kind kind, std::string_view wanted,
                          std::string_view hint) {
  const Node* node = find(key);
  if (node == nullptr || node->kind == kind) return node;
  if (kind == Node::Fraction && node->kind == Node::Integer) return node;
  refuse(key, fmt::format("must be {}", wanted), std::string(hint));
  return nullptr;
}

std::vector<const Node*> Section::items(std::string_view key, Node::Kind kind,
                                        std::string_view wanted, std::string_view hint) {
  const Node* list = take(key, Node::List, wanted, hint);
  if (list == nullptr) return {};
  std::vector<const Node*> items;
  for (const Node& item : list->children) {
    if (item.kind == kind) items.push_back(&item);
  }
  if (items.size() < list->children.size())
    refuse(key, fmt::format("must be {}", wanted), std::string(hint));
  return items;
}

std::vector<std::string> Section::keys() const {
  std::vector<std::string> keys(state_->node->children.size());
  std::ranges::transform(state_->node->children, keys.begin(), &Node::key);
  return keys;
}

std::string Section::text(std::string_view key, std::string_view otherwise) {
  const Node* node = take(key, Node::Text, "text", "put it in double quotes");
  return node != nullptr ? node->text : std::string(otherwise);
}

std::string Section::required_text(std::string_view key) {
  if (!has(key)) refuse(key, "is missing", "add it, as text in double quotes");
  return text(key);
}

std::string Section::required_text(std::string_view key, std::string_view example) {
  std::string value = text(key);
  if (value.empty())
    reject(key, in_quotes(key) + " is missing", fmt::format("add {} = \"{}\"", key, example));
  return value;
}

std::vector<std::string> Section::texts(std::string_view key) {
  const auto nodes = items(key, Node::Text, "a list of texts", R"(write it as ["a", "b"])");
  std::vector<std::string> values(nodes.size());
  std::ranges::transform(nodes, values.begin(), &Node::text);
  return values;
}

std::vector<size_t> Section::sizes(std::string_view key, size_t most) {
  std::vector<size_t> values;
  for (const Node* node :
       items(key, Node::Integer, "a list of whole numbers", "write it as [8, 30]")) {
    if (values.emplace_back(node->integer) - 1 < most) continue;
    refuse(key, fmt::format("cannot have {}", node->integer),
           fmt::format("give numbers from 1 to {}", most));
  }
  return values;
}

bool Section::flag(std::string_view key, bool otherwise) {
  const Node* node = take(key, Node::Boolean, "true or false", "write one of them, without quotes");
  return node != nullptr ? node->integer != 0 : otherwise;
}

int64_t Section::integer(std::string_view key, int64_t least, int64_t most, int64_t otherwise) {
  const Node* node = find(key);
  if (node == nullptr) return otherwise;
  const auto number = state_->dialect->integer(*node);
  if (number && *number >= least && *number <= most) return *number;
  refuse(key, number ? fmt::format("cannot be {}", *number) : "must be a whole number",
         most == std::numeric_limits<int64_t>::max()
             ? fmt::format("give a whole number, {} or more", least)
             : fmt::format("give a whole number from {} to {}", least, most));
  return otherwise;
}

uint64_t Section::count(std::string_view key, uint64_t otherwise) {
  return integer(key, 0, std::numeric_limits<int64_t>::max(), static_cast<int64_t>(otherwise));
}

double Section::share(std::string_view key, double otherwise) {
  constexpr std::string_view kHint = "give a share from 0 to 1, such as 0.5";
  const Node* node = take(key, Node::Fraction, "a number", kHint);
  if (node == nullptr) return otherwise;
  if (node->number >= 0 && node->number <= 1) return node->number;
  refuse(key, "is out of range", std::string(kHint));
  return otherwise;
}

std::optional<Duration> Section::duration(std::string_view key) {
  const Node* node = find(key);
  if (node == nullptr) return {};
  const auto span = state_->dialect->duration(*node);
  if (!span) {
    refuse(key,
           node->text.empty() ? "must be a length of time" : "cannot be " + in_quotes(node->text),
           std::string(state_->dialect->duration_hint));
  }
  return span;
}

std::string Section::choice(std::string_view key, const std::vector<std::string>& choices,
                            std::optional<std::string_view> otherwise) {
  if (has(key)) {
    const std::string value = text(key);
    const auto fold = state_->dialect->fold;
    const auto found = std::ranges::find(choices, fold(value), fold);
    if (found != choices.end()) return *found;
    refuse(key, "cannot be " + in_quotes(value),
           suggest(value, choices, "give one of: " + join(choices)));
  }
  return std::string(otherwise.value_or(choices.front()));
}

std::string Section::required_choice(std::string_view key,
                                     const std::vector<std::string>& choices) {
  if (!has(key)) refuse(key, "is missing", "give one of: " + join(choices));
  return choice(key, choices);
}

Section Section::open(const Node* table, std::string_view name) {
  std::string path = fmt::format("{}{}.", state_->path, name);
  for (const Section& known : state_->opened) {
    if (known.state_->path == path) return known;
  }
  Section inner(table != nullptr ? std::shared_ptr<const Node>(state_->node, table)
                                 : std::make_shared<const Node>(Node{.file = file()}),
                *state_->dialect);
  inner.state_->path = std::move(path);
  if (state_->dialect->shares_fault) inner.state_->fault = state_->fault;
  return state_->opened.emplace_back(std::move(inner));
}

Section Section::section(std::string_view key) {
  const Node* table = take(key, Node::Table, "a section", "write its settings inside { }");
  Section inner = open(table, key);
  if (table == nullptr && has(key)) *inner.state_->fault = status();
  return inner;
}

std::vector<Section> Section::sections(std::string_view key) {
  std::vector<Section> sections;
  for (const Node* table :
       items(key, Node::Table, "a list of sections", state_->dialect->sections_hint))
    sections.push_back(open(table, fmt::format("{}[{}]", key, sections.size())));
  return sections;
}

Error Section::placed(std::string_view key, std::string message, std::string hint) const {
  const Node* value = state_->node->child(key);
  const Node& place = value != nullptr ? *value : *state_->node;
  return usage_error(std::string(state_->dialect->error_code), std::move(message), std::move(hint))
      .at(place.file, place.line);
}

void Section::reject(std::string_view key, std::string message, std::string hint) {
  if (status()) *state_->fault = fail(placed(key, std::move(message), std::move(hint)));
}

void Section::refuse(std::string_view key, std::string_view problem, std::string hint) {
  *state_->fault = fail(error(key, problem, std::move(hint)));
}

Error Section::error(std::string_view key, std::string_view problem, std::string hint) const {
  if (!status()) return status().error();
  if (state_->node->child(key) == nullptr) {
    const auto slip = nearest(key, keys());
    if (slip && !std::ranges::contains(state_->asked, *slip))
      hint = in_quotes(*slip) + " may be a slip for it";
  }
  return placed(key, fmt::format("{} {}", state_->dialect->name(state_->path, key), problem),
                std::move(hint));
}

std::vector<Section::Unread> Section::unread() const {
  std::vector<Unread> unread;
  for (const Node& node : state_->node->children) {
    if (!std::ranges::contains(state_->asked, node.key))
      unread.push_back({&node, nearest(node.key, state_->asked)});
  }
  return unread;
}

Status Section::finish() const {
  const std::vector<Unread> unknown = unread();
  if (unknown.empty()) return status();
  const auto& [node, meant] = unknown.front();
  return fail(usage_error("unknown-key", "unknown key " + in_quotes(node->key),
                          meant ? "did you mean " + in_quotes(*meant) + "?"
                                : "the keys here are: " + join(state_->asked))
                  .at(node->file, node->line));
}

}  // namespace varve::config
