// Reads the settings of one TOML table, and knows which keys were never asked for.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "config/toml.h"

namespace varve::config {

// A key that is absent or wrong gives the default, and the first fault waits for finish(), so a
// section reads as a plain list of assignments.
class Section {
 public:
  explicit Section(const Node& node) : node_(&node) {}

  [[nodiscard]] const std::string& name() const { return node_->key; }
  [[nodiscard]] const std::string& file() const { return node_->file; }
  [[nodiscard]] uint64_t line() const { return node_->line; }
  [[nodiscard]] bool has(std::string_view key) const { return node_->child(key) != nullptr; }

  // Returns the keys that are present, for a section whose keys the user chooses.
  [[nodiscard]] std::vector<std::string> keys() const;

  std::string text(std::string_view key);
  std::string required_text(std::string_view key, std::string_view example);
  std::vector<std::string> texts(std::string_view key);
  std::string choice(std::string_view key, const std::vector<std::string>& default_first);
  bool flag(std::string_view key, bool otherwise);
  uint64_t count(std::string_view key, uint64_t otherwise);
  double share(std::string_view key, double otherwise);  // The value must be from 0 to 1.
  std::optional<Duration> duration(std::string_view key);

  // These return a nested table, or the tables written as [[key]]. The caller must call finish() on
  // each.
  Section section(std::string_view key);
  std::vector<Section> sections(std::string_view key);

  // Records a fault at the key's line, or the section's if the key is absent.
  void reject(std::string_view key, std::string message, std::string hint);

  // Fails if the table has a key that was never asked for, or else with the first fault recorded.
  [[nodiscard]] Status finish() const;

 private:
  const Node* take(std::string_view key, Node::Kind kind, std::string_view wanted);

  const Node* node_;
  std::vector<std::string> asked_;
  Status fault_;
};

}  // namespace varve::config
