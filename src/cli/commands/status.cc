#include <algorithm>

#include "base/text.h"
#include "cli/availability.h"
#include "cli/replicas_status.h"
#include "cli/status_part.h"
#include "cli/streams_status.h"
#include "cli/terminal.h"

namespace varve::cli {
namespace {

constexpr StatusSource kSources[] = {
    tables_status,
    replicas_status,
    streams_status,
};

void print_json(std::span<const StatusPart> parts) {
  std::vector<std::string> members;
  for (const StatusPart& part : parts) members.push_back('"' + part.name + "\":" + part.json);
  print("{" + join(members, ",") + "}");
}

void print_lines(std::span<const StatusPart> parts) {
  for (const StatusPart& part : parts) {
    if (&part != parts.data() && !part.lines.empty()) print("");
    for (const std::string& line : part.lines) print(printable(line));
  }
}

Result<Outcome> status(const Arguments& arguments) {
  if (arguments.has("--availability")) return show_availability(arguments);
  const auto workspace = TRY(history::Workspace::open(arguments.folder));
  std::vector<StatusPart> parts;
  Status failure;
  for (const StatusSource source : kSources) {
    Result<StatusPart> part = source(workspace, arguments);
    if (part) {
      if (!part->name.empty()) parts.push_back(*std::move(part));
    } else if (part.error().kind == ErrorKind::Usage) {
      return fail(part.error());
    } else {
      // The other parts matter most when one store is down.
      if (!failure) report(failure.error());
      failure = fail(part.error());
    }
  }
  arguments.has("--json") ? print_json(parts) : print_lines(parts);
  TRY(failure);
  return std::ranges::any_of(parts, &StatusPart::alarming) ? Outcome::Partly : Outcome::Done;
}

}  // namespace

Command status_command() {
  std::vector<Option> options = {
      {"TABLE", Option::Many, "SOURCE/TABLE", "The tables to show; all by default"},
      json_option(),
  };
  return {"status",
          "Show how fresh each table is; exit 1 if a delivery is overdue",
          with_availability_options(std::move(options)),
          {"varve status", "varve status acme/bonds --json", "varve status --availability"},
          status};
}

}  // namespace varve::cli
