// One commit, to and from the text of its file in the log.
#pragma once

#include <string>
#include <string_view>

#include "base/error.h"
#include "delta/actions.h"

namespace varve::delta {

struct Commit {
  std::string token;   // Empty if another program wrote it.
  std::string parent;  // The token of the commit before.
  Change change;
  std::string hash;  // As read: of the tokens and the other lines. Empty if it has none.
};

// The commit that follows `before`, one action a line.
std::string commit_text(const Commit& commit, const Snapshot& before);

// Fails for broken text, and for a protocol that Varve does not implement.
Result<Commit> parse_commit(std::string_view text);

// Moves `snapshot` on by one version.
void apply(const Commit& commit, Snapshot& snapshot);

}  // namespace varve::delta
