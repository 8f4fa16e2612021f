#include "cli/command.h"

#include <fmt/format.h>

#include "cli/terminal.h"

namespace varve::cli {

#define VARVE_COMMAND(name) Command name##_command();
#include "commands.inc"
#undef VARVE_COMMAND

std::vector<Command> all_commands() {
  return {
#define VARVE_COMMAND(name) name##_command(),
#include "commands.inc"  // NOLINT(readability-duplicate-include)
#undef VARVE_COMMAND
  };
}

std::string Arguments::value(std::string_view name, std::string_view otherwise) const {
  const auto found = given.find(name);
  return found == given.end() || found->second.empty() ? std::string(otherwise)
                                                       : found->second.back();
}

std::optional<std::string> Arguments::optional(std::string_view name) const {
  return has(name) ? std::optional(value(name)) : std::nullopt;
}

std::vector<std::string> Arguments::values(std::string_view name) const {
  const auto found = given.find(name);
  return found == given.end() ? std::vector<std::string>() : found->second;
}

Result<std::optional<Instant>> Arguments::instant(std::string_view name) const {
  if (!has(name)) return std::nullopt;
  if (const auto time = parse_instant(value(name))) return time;
  return fail(usage_error("bad-time", fmt::format("{} cannot be {}", name, in_quotes(value(name))),
                          "give an ISO 8601 date or timestamp, such as 2024-03-01 or "
                          "2024-03-01T09:30:00Z"));
}

Result<Project> Arguments::open(uint64_t memory_limit) const {
  Project project = TRY(Project::open(folder, {.settings_file = settings_file,
                                               .memory_limit = memory_limit,
                                               .warn = warn,
                                               .notify = notice}));
  conceal_variables_of(project);
  return project;
}

}  // namespace varve::cli
