// The error records of `varve ingest`: finding them without the datasets' files, and erasing an
// entity from them. docs/ingest.md gives their form.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "table/entity.h"
#include "table/workspace.h"

namespace varve::maintain {

// Returns the name of the note by which a task ledger remembers a folder outside the history that
// holds its dataset's error records.
std::string error_folder_note(const config::Config& config, store::Location folder);

// Calls `visit` with each folder that may hold error records of `table`, as "source/table", or of
// any table if that is empty. It goes on after a failure, and returns every failure.
std::vector<Error> for_each_error_folder(
    const table::Workspace& workspace, std::string_view table,
    const std::function<Status(store::ObjectStore&, const std::string& folder)>& visit);

// Removes the folder's error records whose text names the entity, and returns how many there were.
// With `plan` it only counts. The text is all there is to go by, as an error record never became a
// row.
Result<uint64_t> erase_error_records(store::ObjectStore& store, const std::string& folder,
                                     const table::Entity& entity, bool plan);

}  // namespace varve::maintain
