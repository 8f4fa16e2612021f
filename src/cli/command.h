// What a command declares, and what it is given. Each file in commands/ defines one, as
// `Command <file name>_command()`, and the build lists them.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "varve/explain.h"
#include "varve/project.h"

#define TRY VARVE_TRY

namespace varve::cli {

struct Option {
  // Many is for a list of positional arguments, or for an option that may be repeated.
  enum Takes : uint8_t { Nothing, One, Many };

  // It is a flag such as "--format", or a word such as "QUERY" for a positional argument.
  std::string name;
  Takes takes = One;
  std::string value;  // --help calls the value this, such as "DAY".
  std::string help;
  bool required = false;
  std::vector<std::string> choices;
};

struct Arguments {
  std::string folder = ".";  // The settings and relative paths are found from here.
  std::string settings_file = "varve.toml";
  std::map<std::string, std::vector<std::string>, std::less<>> given;

  [[nodiscard]] bool has(std::string_view name) const { return given.contains(name); }
  [[nodiscard]] std::string value(std::string_view name, std::string_view otherwise = "") const;
  [[nodiscard]] std::optional<std::string> optional(std::string_view name) const;
  [[nodiscard]] std::vector<std::string> values(std::string_view name) const;

  // Reads the value as an ISO 8601 date or timestamp, if it was given.
  [[nodiscard]] Result<std::optional<Instant>> instant(std::string_view name) const;

  // Opens the project, with its warnings and notices going to stderr.
  [[nodiscard]] Result<Project> open(uint64_t memory_limit = 0) const;

  // Returns stdout, for JSON if --json was given.
  [[nodiscard]] Printout printout() const { return {stdout, has("--json")}; }
};

enum class Outcome {
  Done = 0,
  Partly = 1,  // Some data was refused, a task failed or damage was found; the rest is done.
};

inline Outcome done() { return Outcome::Done; }

struct Command {
  std::string name;
  std::string summary;
  std::vector<Option> options;
  std::vector<std::string> examples;  // Each is a command line, with an optional "  # remark".

  // An error is printed by the caller, and sets the exit status.
  Result<Outcome> (*run)(const Arguments&);
};

std::vector<Command> all_commands();

}  // namespace varve::cli
