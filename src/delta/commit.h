// One commit, to and from the text of its file in the log.
#pragma once

#include <string>
#include <string_view>

#include "base/error.h"
#include "delta/actions.h"

namespace varve::delta {

struct Commit {
  std::string token;   // It is empty if another program wrote the commit.
  std::string parent;  // It is the token of the previous commit.
  Change change;
  // It is the hash of the tokens and the other lines, as read from the file. It is empty if the
  // file has none.
  std::string hash;
};

// Returns the text of the commit that follows `before`, with one action on each line.
std::string commit_text(const Commit& commit, const Snapshot& before);

// Fails for broken text, and for a protocol that Varve does not implement.
Result<Commit> parse_commit(std::string_view text);

// Moves `snapshot` on by one version.
void apply(const Commit& commit, Snapshot& snapshot);

}  // namespace varve::delta
