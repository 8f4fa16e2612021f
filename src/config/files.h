// The files that make up a project's settings: varve.toml, and those that its `include` names.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "config/toml.h"

namespace varve::config {

struct SettingsFile {
  std::string
      name;  // It is relative to the project's folder, unless it was included by a full path.
  std::string text;

  bool operator==(const SettingsFile&) const = default;
};

// Reads the file `name` in `folder`, and then the files that it includes, in the order of its
// patterns and of their names.
Result<std::vector<SettingsFile>> read_settings_files(const std::string& folder,
                                                      const std::string& name);

// Parses the files into one tree. Each table, view, user and setting may be in only one of them,
// while grants and replicas add up.
Result<Node> join_settings(std::span<const SettingsFile> files);

}  // namespace varve::config
