#include <fmt/format.h>

#include "base/text.h"
#include "cli/command.h"
#include "cli/terminal.h"

namespace varve::cli {
namespace {

bool is_flag(const Option& option) { return option.name.starts_with('-'); }

// zsh runs this too, through bashcompinit.
std::string bash_script(const std::vector<Command>& commands) {
  std::string names, cases;
  for (const Command& command : commands) {
    names += command.name + " ";
    std::string words = "--help";
    for (const Option& option : command.options) {
      const std::string choices = join(option.choices, " ");
      words += " " + (is_flag(option) ? option.name : choices);
      if (!is_flag(option) || option.takes == Option::Nothing) continue;
      cases += fmt::format("    {}:{}) words='{}' ;;\n", command.name, option.name, choices);
    }
    cases += fmt::format("    {}:*) words='{}' ;;\n", command.name, words);
  }
  return fmt::format(R"sh(_varve_complete() {{
  local command='' words='' i
  for ((i = 1; i < COMP_CWORD; i++)); do
    if [[ ${{COMP_WORDS[i]}} == -C ]]; then i=$((i + 1)); else command=${{COMP_WORDS[i]}}; break; fi
  done
  case $command:${{COMP_WORDS[COMP_CWORD - 1]}} in
    *:-C) ;;
    :*) words='{}-C --help --version' ;;
{}  esac
  COMPREPLY=($(compgen -W "$words" -- "${{COMP_WORDS[COMP_CWORD]}}"))
}}
complete -o default -F _varve_complete varve)sh",
                     names, cases);
}

std::string fish_script(const std::vector<Command>& commands) {
  const auto quoted = [](std::string_view text) {
    std::string escaped = "'";
    for (const char c : text) escaped.append(c == '\'' || c == '\\' ? "\\" : "").push_back(c);
    return escaped + "'";
  };
  std::string script = "complete -c varve -s C -r -d 'Where varve.toml is'";
  for (const Command& command : commands) {
    script += fmt::format("\ncomplete -c varve -n __fish_use_subcommand -f -a {} -d {}",
                          command.name, quoted(command.summary));
    for (const Option& option : command.options) {
      if (!option.name.starts_with("--")) continue;
      script += fmt::format("\ncomplete -c varve -n '__fish_seen_subcommand_from {}' -l {} -d {}{}",
                            command.name, option.name.substr(2), quoted(option.help),
                            option.takes == Option::Nothing ? "" : " -r");
      if (!option.choices.empty()) script += " -f -a " + quoted(join(option.choices, " "));
    }
  }
  return script;
}

Result<Outcome> completions(const Arguments& arguments) {
  const std::string shell = arguments.value("SHELL");
  if (shell == "zsh") print("#compdef varve\nautoload -U +X bashcompinit && bashcompinit");
  print(shell == "fish" ? fish_script(all_commands()) : bash_script(all_commands()));
  return Outcome::Done;
}

}  // namespace

Command completions_command() {
  return {"completions",
          "Print a script that completes Varve's commands in a shell",
          {{"SHELL", Option::One, "", "The shell", true, {"bash", "zsh", "fish"}}},
          {"source <(varve completions bash)", "varve completions fish | source"},
          completions};
}

}  // namespace varve::cli
