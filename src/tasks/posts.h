// The notes by which a ledger says which files its rows go to. ingest/outbox.h tells the story.
#pragma once

#include <set>
#include <string>
#include <string_view>

#include "tasks/ledger.h"

namespace varve::tasks {

// The names of these notes end in the number of their entry. Each value is a list of lines: the
// file to write (empty for held rows), and then the staged files that make it up.
inline constexpr std::string_view kPostedRows = "post/rows/";
inline constexpr std::string_view kPostedErrors = "post/errors/";
inline constexpr std::string_view kHeldRows = "post/held/";

// Returns the name that a note of this kind gets in the ledger's next entry.
std::string next_note(const Ledger& ledger, std::string_view kind);

// Adds to `change` that a file is in the lake. A ledger remembers the last few.
void note_landing(const Ledger& ledger, const std::string& file, Change& change);

// Returns the lake's files that the ledger has posted, or remembers landing.
std::set<std::string> recent_files(const Ledger& ledger);

// Tells whether those include every file that has landed since the entry at `position`.
bool remembers_all_since(const Ledger& ledger, uint64_t position);

// Returns the names of the staged files that are yet to be delivered.
std::set<std::string> staged_files(const Ledger& ledger);

}  // namespace varve::tasks
