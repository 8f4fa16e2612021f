// Reads the settings of one table of varve.toml, or of one object of a dataset file, and knows
// which keys were never asked for.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "config/toml.h"

namespace varve::config {

// All that differs between the kinds of settings file.
struct Dialect {
  std::string_view error_code;
  // If this is set, the sections of a file share one first fault. Otherwise each has its own.
  bool shares_fault;
  // Returns what a message calls a key. `path` leads to its section, as in "files[0].".
  std::string (*name)(std::string_view path, std::string_view key);
  // Returns the form in which a choice is compared.
  std::string (*fold)(std::string_view word);
  // These return nothing for a value that cannot stand for one.
  std::optional<int64_t> (*integer)(const Node& value);
  std::optional<Duration> (*duration)(const Node& value);
  std::string_view duration_hint;
  std::string_view sections_hint;
};

// A key that is absent, null or wrong gives the default, and the first fault waits for status() or
// finish(), so a section reads as a plain list of assignments. Call one of them before acting on a
// value. Copies share the fault and the record of the keys that were asked for.
class Section {
 public:
  Section();
  // Reads a table of varve.toml, which must outlive the section.
  explicit Section(const Node& node);
  Section(std::shared_ptr<const Node> node, const Dialect& dialect);

  [[nodiscard]] const std::string& name() const { return state_->node->key; }
  [[nodiscard]] const std::string& file() const { return state_->node->file; }
  [[nodiscard]] uint64_t line() const { return state_->node->line; }

  // Like the getters, these count as asking for the key.
  [[nodiscard]] const Node* find(std::string_view key) const;
  [[nodiscard]] bool has(std::string_view key) const { return find(key) != nullptr; }

  // Returns the keys that are present, for a section whose keys the user chooses.
  [[nodiscard]] std::vector<std::string> keys() const;

  std::string text(std::string_view key, std::string_view otherwise = "");
  std::string required_text(std::string_view key);  // The value may be empty.
  std::string required_text(std::string_view key, std::string_view example);  // It may not.
  std::vector<std::string> texts(std::string_view key);
  std::vector<size_t> sizes(std::string_view key, size_t most);  // Each must be 1 or more.
  bool flag(std::string_view key, bool otherwise);
  int64_t integer(std::string_view key, int64_t least, int64_t most, int64_t otherwise);
  uint64_t count(std::string_view key, uint64_t otherwise);
  double share(std::string_view key, double otherwise);  // The value must be from 0 to 1.
  std::optional<Duration> duration(std::string_view key);

  // These return the choice as the list spells it. The default is the first, or `otherwise`.
  std::string choice(std::string_view key, const std::vector<std::string>& choices,
                     std::optional<std::string_view> otherwise = {});
  std::string required_choice(std::string_view key, const std::vector<std::string>& choices);

  // These return a nested table, or a list of them. finish() does not look inside those.
  Section section(std::string_view key);
  std::vector<Section> sections(std::string_view key);

  // Records a fault at the key's line, or the section's if the key is absent.
  void reject(std::string_view key, std::string message, std::string hint);

  // Returns an error that reads "<key> <problem>". If a fault is waiting it returns that instead,
  // because the problem may lie only in a default that stands in for the faulty value.
  [[nodiscard]] Error error(std::string_view key, std::string_view problem, std::string hint) const;

  // Fails with the first fault recorded.
  [[nodiscard]] Status status() const { return *state_->fault; }

  // Fails if the table has a key that was never asked for, or else with the first fault recorded.
  [[nodiscard]] Status finish() const;

  struct Unread {
    const Node* node;
    std::optional<std::string> meant;  // It is the key for which this one looks like a slip.
  };
  [[nodiscard]] std::vector<Unread> unread() const;

  // Returns the sections that section() and sections() have given out.
  [[nodiscard]] const std::vector<Section>& opened() const { return state_->opened; }

 private:
  struct State {
    std::shared_ptr<const Node> node;
    const Dialect* dialect;
    std::shared_ptr<Status> fault = std::make_shared<Status>();
    std::string path;
    std::vector<std::string> asked;
    std::vector<Section> opened;
  };

  [[nodiscard]] Error placed(std::string_view key, std::string message, std::string hint) const;
  void refuse(std::string_view key, std::string_view problem, std::string hint);
  const Node* take(std::string_view key, Node::Kind kind, std::string_view wanted,
                   std::string_view hint);
  std::vector<const Node*> items(std::string_view key, Node::Kind kind, std::string_view wanted,
                                 std::string_view hint);
  Section open(const Node* table, std::string_view name);

  std::shared_ptr<State> state_;
};

}  // namespace varve::config
