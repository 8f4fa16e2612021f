// What a command declares, and what it is given. Each file in commands/ defines one, as
// `Command <file name>_command()`; the build lists them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/time.h"

namespace varve::cli {

struct Option {
  enum Takes : uint8_t { Nothing, One, Many };

  std::string name;   // "--format", or "QUERY" for a positional argument.
  Takes takes = One;  // Many: a positional list, or an option that may be repeated.
  std::string value;  // What --help calls the value, such as "DAY".
  std::string help;
  bool required = false;
  std::vector<std::string> choices;
};

struct Arguments {
  std::string folder;  // -C, or ".". varve.toml and relative paths are found from here.
  std::map<std::string, std::vector<std::string>, std::less<>> given;

  [[nodiscard]] bool has(std::string_view name) const { return given.contains(name); }
  [[nodiscard]] std::string value(std::string_view name, std::string_view otherwise = "") const;
  [[nodiscard]] std::vector<std::string> values(std::string_view name) const;

  // The value as an ISO 8601 date or timestamp, if it was given.
  [[nodiscard]] Result<std::optional<Instant>> instant(std::string_view name) const;

  // A path from the command line, as the process can open it.
  [[nodiscard]] std::string path(const std::string& given_path) const;
};

enum class Outcome {
  Done = 0,
  Partly = 1,  // Some data was refused, a task failed or damage was found; the rest is done.
};

struct Command {
  std::string name;
  std::string summary;
  std::vector<Option> options;
  std::vector<std::string> examples;  // Each a command line, with an optional "  # remark".

  // An error is printed by the caller, and sets the exit status.
  Result<Outcome> (*run)(const Arguments&);
};

// --json, for the commands that have a summary for programs.
Option json_option();

std::vector<Command> all_commands();

}  // namespace varve::cli
