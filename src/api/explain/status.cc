// The account of a project's status, put together from its parts.
#include <algorithm>

#include "api/explain/status_part.h"
#include "api/print.h"
#include "base/text.h"
#include "varve/explain.h"

namespace varve {
namespace {

using api::StatusPart;

constexpr std::array kParts = {api::tables_status, api::replicas_status, api::published_status,
                               api::streams_status, api::failed_tasks_status};

Status check_troubles(std::span<const std::string> names) {
  using namespace config::event;
  const std::vector<std::string> known = {kRefused,       kOverdue,       kWarned,
                                          kReplicaBehind, kPublishBehind, kTaskFailed,
                                          "missing",      "waiting",      "pending"};
  for (const std::string& name : names) {
    if (std::ranges::contains(known, name)) continue;
    return fail(usage_error("usage", "--fail-on cannot take " + in_quotes(name),
                            suggest(name, known, "give some of: " + join(known))));
  }
  return {};
}

void print_json(const api::Printer& print, std::span<const StatusPart> parts) {
  std::vector<std::string> members;
  for (const StatusPart& part : parts) members.push_back('"' + part.name + "\":" + part.json);
  print("{" + join(members, ",") + "}");
}

void print_lines(const api::Printer& print, std::span<const StatusPart> parts) {
  for (const StatusPart& part : parts) {
    if (&part != parts.data() && !part.lines.empty()) print("");
    for (const std::string& line : part.lines) print(printable(line));
  }
}

}  // namespace

Result<Health> explain_status(const Project& project, const std::vector<std::string>& tables,
                              Printout out, const std::vector<std::string>& fail_on) {
  const api::State& state = project.state();
  return state.call({}, [&]() -> Result<Health> {
    TRY(check_troubles(fail_on));
    std::vector<StatusPart> parts;
    Health health;
    for (const auto read_part : kParts) {
      Result<StatusPart> part = read_part(state, tables);
      if (!part && part.error().kind == ErrorKind::Usage) return fail(part.error());
      // The other parts matter most when one store is down.
      if (!part) health.failures.push_back(state.concealed(part.error()));
      if (part && !part->name.empty()) parts.push_back(*std::move(part));
    }
    health.is_alarming = std::ranges::any_of(parts, [&](const StatusPart& part) {
      if (fail_on.empty()) return part.alarming;
      return std::ranges::find_first_of(fail_on, part.troubles) != fail_on.end();
    });
    const api::Printer print(out.file);
    out.json ? print_json(print, parts) : print_lines(print, parts);
    TRY(print.finish());
    return health;
  });
}

}  // namespace varve
