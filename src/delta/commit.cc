#include "delta/commit.h"

#include <unordered_set>

#include "base/hash.h"
#include "base/text.h"
#include "delta/action_json.h"

namespace varve::delta {
namespace {

Error damaged(const std::string& cause) {
  return data_error("damaged-log", "the commit is damaged: " + cause,
                    "run `varve verify --repair` to mend it from a replica");
}

Status add_line(std::string_view line, Commit& commit) {
  return add_action(TRY(parse_json(line)), commit);
}

// Without this hash, a commit that has lost a line or had a digit changed would still parse.
std::string hash_of(const Commit& commit, std::string_view later_lines) {
  return hash128(later_lines, hash64(commit.token + commit.parent)).hex();
}

}  // namespace

std::string commit_text(const Commit& commit, const Snapshot& before) {
  std::vector<Json> actions = actions_of(commit, before);
  std::string later_lines;
  for (const Json& action : std::span(actions).subspan(1)) later_lines += json_text(action) + '\n';
  actions.front()["commitInfo"]["varveHash"] = hash_of(commit, later_lines);
  return json_text(actions.front()) + '\n' + later_lines;
}

Result<Commit> parse_commit(std::string_view text) {
  if (trim(text).empty()) return fail(damaged("it is empty"));
  Commit commit;
  for (const std::string_view line : split(text, '\n')) {
    if (trim(line).empty()) continue;
    const Status added = add_line(line, commit);
    if (added) continue;
    return fail(added.error().kind == ErrorKind::Data ? damaged(added.error().message)
                                                      : added.error());
  }
  if (!commit.hash.empty() && commit.hash != hash_of(commit, text.substr(text.find('\n') + 1))) {
    return fail(damaged("it does not match its hash"));
  }
  return commit;
}

void apply(const Commit& commit, Snapshot& snapshot) {
  const Change& change = commit.change;
  ++snapshot.version;
  snapshot.token = commit.token;
  snapshot.locks_out_writers |= change.locks_out_writers;
  snapshot.has_foreign_changes |=
      commit.token.empty() && !(change.added.empty() && change.removed.empty());
  if (change.metadata) snapshot.metadata = *change.metadata;
  for (const auto& [name, version] : change.counters) snapshot.counters[name] = version;

  std::unordered_set<std::string_view> replaced(change.removed.begin(), change.removed.end());
  for (const DataFile& file : change.added) replaced.insert(file.path);
  std::erase_if(snapshot.files, [&](const DataFile& file) { return replaced.contains(file.path); });
  snapshot.files.insert(snapshot.files.end(), change.added.begin(), change.added.end());
}

}  // namespace varve::delta
