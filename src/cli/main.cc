// Binds the commands to the command line.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "cli/command.h"
#include "cli/process.h"
#include "cli/terminal.h"

namespace varve::cli {
namespace {

constexpr const char* kAbout =
    "Varve turns the files that land in a data lake into a bitemporal history that SQL can ask.";

constexpr const char* kGettingStarted = R"(EXAMPLES:
  varve init lake                    # write varve.toml from what the lake holds
  varve run                          # bring history up to date with the lake
  varve sql "FROM acme.bonds" --valid-time 2024-03-01

`varve COMMAND --help` shows a command's options and examples.

EXIT STATUS:
  0 done
  1 some data was refused, a task failed or damage was found; the rest is done
  2 wrong usage, configuration or query
  3 storage or a service failed)";

void declare(CLI::App& app, const Option& option) {
  if (option.takes == Option::Nothing) {
    app.add_flag(option.name)->description(option.help)->disable_flag_override();
    return;
  }
  CLI::Option* declared = app.add_option(option.name)->description(option.help);
  declared->type_name(option.value)->required(option.required);
  if (!option.choices.empty()) declared->check(CLI::IsMember(option.choices));
  if (option.takes == Option::One) return;
  declared->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  if (!option.name.starts_with('-')) declared->expected(1, -1)->allow_extra_args();
}

void declare(CLI::App& app, const Command& command) {
  CLI::App* declared = app.add_subcommand(command.name, command.summary)->group("COMMANDS");
  declared->fallthrough()->footer("EXAMPLES:\n  " + joined(command.examples, "\n  "));
  for (const Option& option : command.options) declare(*declared, option);
}

Arguments collect(const CLI::App& parsed, const Command& command, Arguments arguments) {
  for (const Option& option : command.options) {
    const CLI::Option* found = parsed.get_option(option.name);
    if (found->count() > 0) arguments.given[option.name] = found->results();
  }
  return arguments;
}

// Returns what someone may have meant by an option that the command does not have.
std::optional<std::string> option_like(const std::string& word, const Command& command) {
  if (!word.starts_with("--")) return std::nullopt;
  std::vector<std::string> names;
  for (const Option& option : command.options) {
    if (!option.name.starts_with('-')) continue;
    if (word == "--dry-run" && option.name == "--plan") return option.name;
    if (std::ranges::contains(option.choices, word.substr(2)))
      return option.name + " " + word.substr(2);
    names.push_back(option.name);
  }
  return nearest(word, names);
}

Error misuse(const CLI::App& app, const std::vector<Command>& commands, std::string message) {
  const auto chosen = app.get_subcommands();
  const auto extras = app.remaining(true);
  const std::string extra = extras.empty() ? "" : extras.front();
  std::string typed = "varve", hint = "see `varve --help`";
  std::optional<std::string> meant;
  if (!chosen.empty()) {
    const Command& command = *std::ranges::find(commands, chosen[0]->get_name(), &Command::name);
    const std::string& example = command.examples.front();
    typed += " " + command.name;
    hint = "write it like `" + example.substr(0, example.find("  #")) + "`; see `" + typed +
           " --help`";
    meant = option_like(extra, command);
  } else if (extra.size() > 2) {
    std::vector<std::string> names = {"--help", "--version"};
    for (const Command& command : commands) names.push_back(command.name);
    meant = nearest(extra, names);
  }
  if (!extras.empty()) message = "`" + typed + "` does not take " + in_quotes(extra);
  return usage_error("usage", std::move(message),
                     meant ? "did you mean " + in_quotes(*meant) + "?" : hint);
}

// Prints each command's name and its help, all ended by NULs, for the launcher to show without
// starting this program. The first name is empty.
void print_help_pages(CLI::App& app) {
  const auto page = [](const std::string& name, const std::string& text) {
    std::fputs(name.c_str(), stdout);
    std::fputc('\0', stdout);
    std::fwrite(text.c_str(), 1, text.size() + 1, stdout);
  };
  page("", app.help());
  for (const CLI::App* command : app.get_subcommands(nullptr)) {
    page(command->get_name(), command->help("varve"));
  }
}

Result<Outcome> dispatch(int count, char** words) {
  const std::vector<Command> commands = all_commands();
  CLI::App app(kAbout, "varve");
  app.get_formatter()->enable_footer_formatting(false);
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.footer(kGettingStarted)->require_subcommand(0, 1);
  app.set_version_flag("--version", "varve " VARVE_VERSION);
  Arguments arguments;
  app.add_option("-C", arguments.folder, "Work as if started in DIR, where varve.toml is")
      ->type_name("DIR");
  app.add_option("--config", arguments.settings_file, "Read the settings from FILE, not varve.toml")
      ->type_name("FILE");
  for (const Command& command : commands) declare(app, command);

  if (count == 2 && std::string_view(words[1]) == "--help-pages") {
    print_help_pages(app);
    return Outcome::Done;
  }

  std::vector<const char*> line(words, words + count);
  if (count > 1 && std::string_view(line[1]) == "help") {
    line.erase(line.begin() + 1);
    line.push_back("--help");
  }
  try {
    app.parse(count, line.data());
  } catch (const CLI::Success& help_or_version) {
    app.exit(help_or_version);
    return Outcome::Done;
  } catch (const CLI::ParseError& problem) {
    return fail(misuse(app, commands, problem.what()));
  }
  for (const Command& command : commands) {
    const CLI::App& parsed = *app.get_subcommand(command.name);
    if (parsed.parsed()) return command.run(collect(parsed, command, arguments));
  }
  std::fputs(app.help().c_str(), stderr);
  return fail(
      usage_error("usage", "no command was given", "start with `varve init` or `varve run`"));
}

// The library returns its failures, so this is for a thread that runs out of memory outside any
// call. Commits are atomic, and stopping at any moment loses nothing.
[[noreturn]] void die() {
  const Error error = current_exception_as_error();
  report(error);
  std::_Exit(error.exit_status());
}

int exit_status(Result<Outcome> outcome) {
  clear_progress_bar();
  if (outcome && (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)) {
    outcome = fail(storage_error("output", "cannot write the output", "check where it goes"));
  }
  if (outcome) return static_cast<int>(*outcome);
  report(outcome.error());
  return outcome.error().exit_status();
}

}  // namespace
}  // namespace varve::cli

int main(int count, char** words) {
  std::set_terminate(varve::cli::die);
  // Arrow then shares the one heap, which cli/process.h can tune.
  setenv("ARROW_DEFAULT_MEMORY_POOL", "system", 0);
  const int status = varve::cli::exit_status(varve::cli::dispatch(count, words));
  // Nothing is left to save, and the large libraries take longer to tear down than to use.
  std::fflush(nullptr);
  std::quick_exit(status);
}
