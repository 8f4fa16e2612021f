// The error records of `varve ingest`: finding them without the datasets' files, and erasing an
// entity from them. docs/ingest.md gives their form.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "history/upkeep/entity.h"
#include "history/workspace.h"

namespace varve::history {

// The name of the note by which a task ledger remembers a folder outside the history that holds
// its dataset's error records.
std::string error_folder_note(const config::Config& config, store::Location folder);

// Calls `visit` with each folder that may hold error records of `table`, as "source/table", or of
// any table if that is empty. Goes on after a failure, and returns them all.
std::vector<Error> for_each_error_folder(
    const Workspace& workspace, std::string_view table,
    const std::function<Status(store::ObjectStore&, const std::string& folder)>& visit);

// An error record never became a row, so it goes if its text names the entity. Returns how many of
// the folder's did, or with `plan` would.
Result<uint64_t> erase_error_records(store::ObjectStore& store, const std::string& folder,
                                     const Entity& entity, bool plan);

}  // namespace varve::history
