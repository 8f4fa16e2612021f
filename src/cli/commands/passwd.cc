#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "cli/command.h"
#include "cli/terminal.h"
#include "server/serve.h"

namespace varve::cli {
namespace {

std::string read_line() {
  std::string line;
  for (int c = 0; (c = std::getchar()) != EOF && c != '\n';) line += static_cast<char>(c);
  if (line.ends_with('\r')) line.pop_back();
  return line;
}

std::string ask_unseen(const char* prompt, const termios& usual) {
  termios quiet = usual;
  quiet.c_lflag = (quiet.c_lflag & ~ECHO) | ECHONL;
  tcsetattr(STDIN_FILENO, TCSANOW, &quiet);
  std::fputs(prompt, stderr);
  std::string line = read_line();
  tcsetattr(STDIN_FILENO, TCSANOW, &usual);
  return line;
}

Result<std::string> read_password() {
  termios terminal{};
  if (tcgetattr(STDIN_FILENO, &terminal) != 0) return read_line();
  std::string password = ask_unseen("Password: ", terminal);
  if (password == ask_unseen("Again: ", terminal)) return password;
  return fail(usage_error("bad-password", "the two passwords differ", "try again"));
}

Result<Outcome> passwd(const Arguments&) {
  const std::string password = TRY(read_password());
  if (password.empty()) {
    return fail(usage_error("bad-password", "the password is empty",
                            "type one, or send it as a line on standard input"));
  }
  if (std::ranges::any_of(password, [](unsigned char c) { return c >= 0x80; })) {
    notice("clients normalise a password to Unicode NFKC; this one must be in that form already");
  }
  print(server::password_verifier(password));
  return Outcome::Done;
}

}  // namespace

Command passwd_command() {
  return {"passwd",
          "Read a password and print its verifier, for a user's `password` in varve.toml",
          {},
          {"varve passwd", "varve passwd < password.txt"},
          passwd};
}

}  // namespace varve::cli
