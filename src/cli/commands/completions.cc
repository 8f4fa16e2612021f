#include <fmt/format.h>

#include "cli/command.h"
#include "cli/terminal.h"

namespace varve::cli {
namespace {

bool is_flag(const Option& option) { return option.name.starts_with('-'); }

// Puts a backslash before each of the `special` characters.
std::string escaped(std::string_view text, std::string_view special) {
  std::string result;
  for (const char c : text) result.append(special.contains(c) ? "\\" : "").push_back(c);
  return result;
}

// Where it offers no word, bash offers the names of files.
std::string bash_script(const std::vector<Command>& commands) {
  std::string names, cases;
  for (const Command& command : commands) {
    names += " " + command.name;
    std::string flags = "--help", words;
    for (const Option& option : command.options) {
      const std::string choices = joined(option.choices, " ");
      is_flag(option) ? flags += " " + option.name : words += choices;
      if (!is_flag(option) || option.takes == Option::Nothing) continue;
      cases += fmt::format("    {}:{}) words='{}' ;;\n", command.name, option.name, choices);
    }
    cases += fmt::format("    {}:*) flags='{}' words='{}' ;;\n", command.name, flags, words);
  }
  return fmt::format(R"sh(_varve() {{
  local command='' flags='' words='' i
  for ((i = 1; i < COMP_CWORD; i++)); do
    if [[ ${{COMP_WORDS[i]}} == -C || ${{COMP_WORDS[i]}} == --config ]]; then i=$((i + 1)); else command=${{COMP_WORDS[i]}}; break; fi
  done
  case $command:$3 in
    *:-C | *:--config) ;;
    :*) flags='-C --config --help --version' words='{}' ;;
{}  esac
  [[ $2 != -* ]] || words=$flags
  COMPREPLY=($(compgen -W "$words" -- "$2"))
}}
complete -o default -F _varve varve)sh",
                     names.substr(1), cases);
}

// It may be sourced, or found in $fpath as the file _varve.
std::string zsh_script(const std::vector<Command>& commands) {
  const auto word = [](std::string_view text) { return " \"" + escaped(text, "\"\\$`") + '"'; };
  std::string names, cases;
  for (const Command& command : commands) {
    names += word(command.name + ":" + command.summary);
    std::string flags = " --help", others = word("*:file:_files");
    for (const Option& option : command.options) {
      const std::string value =
          ": :" + (option.choices.empty() ? "_files" : "(" + joined(option.choices, " ") + ")");
      if (is_flag(option)) {
        flags += word(fmt::format("{}{}[{}]{}", option.takes == Option::Many ? "*" : "",
                                  option.name, escaped(option.help, "[]\\"),
                                  option.takes == Option::Nothing ? "" : value));
      } else if (!option.choices.empty()) {
        others = word(value);
      }
    }
    cases += fmt::format("    rest:{}) _arguments{}{} ;;\n", command.name, flags, others);
  }
  return fmt::format(R"sh(#compdef varve
_varve() {{
  local context state state_descr line
  local -A opt_args
  local -a names=({})
  _arguments '-C[Where varve.toml is]: :_files -/' '--config[The settings file]: :_files' --help --version ': :->command' '*:: :->rest' && return
  case $state:$line[1] in
    command:*) _describe command names ;;
{}  esac
}}
if [[ $funcstack[1] == _varve ]]; then _varve "$@"; else compdef _varve varve; fi)sh",
                     names.substr(1), cases);
}

std::string fish_script(const std::vector<Command>& commands) {
  const auto word = [](std::string_view text) { return "'" + escaped(text, "'\\") + "'"; };
  std::string script = R"sh(function __varve_command_is
  set -l words (commandline -opc)[2..-1]
  while contains -- "$words[1]" -C --config; set words $words[3..-1]; end
  test "$words[1]" = "$argv"
end
complete -c varve -s C -x -a '(__fish_complete_directories)' -d 'Where varve.toml is'
complete -c varve -l config -r -d 'The settings file'
complete -c varve -l help
complete -c varve -n __varve_command_is -l version)sh";
  for (const Command& command : commands) {
    script += fmt::format("\ncomplete -c varve -n __varve_command_is -f -a {} -d {}", command.name,
                          word(command.summary));
    for (const Option& option : command.options) {
      if (!is_flag(option) && option.choices.empty()) continue;
      script += fmt::format("\ncomplete -c varve -n '__varve_command_is {}' -d {}", command.name,
                            word(option.help));
      if (is_flag(option))
        script += " -l " + option.name.substr(2) + (option.takes == Option::Nothing ? "" : " -r");
      if (!option.choices.empty()) script += " -f -a " + word(joined(option.choices, " "));
    }
  }
  return script;
}

Result<Outcome> completions(const Arguments& arguments) {
  const std::string shell = arguments.value("SHELL");
  const auto script = shell == "bash" ? bash_script : shell == "zsh" ? zsh_script : fish_script;
  print(script(all_commands()));
  return Outcome::Done;
}

}  // namespace

Command completions_command() {
  return {"completions",
          "Print a script that completes Varve's commands in a shell",
          {{"SHELL", Option::One, "", "The shell", true, {"bash", "zsh", "fish"}}},
          {"source <(varve completions bash)", "source <(varve completions zsh)  # after compinit",
           "varve completions fish | source"},
          completions};
}

}  // namespace varve::cli
