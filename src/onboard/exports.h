// A sender's files, and the names that they get in the lake. `init --from` and `pull` must agree on
// these.
#pragma once

#include <span>
#include <vector>

#include "config/config.h"
#include "config/name_pattern.h"
#include "lake/listing.h"

namespace varve::onboard {

// Lists a folder of exports. It leaves out hidden files, and the project's own lake, history and
// settings if they are inside it.
Result<std::vector<store::ObjectInfo>> list_exports(store::ObjectStore& folder,
                                                    const config::Config& project);

// Tells whether a file has a name that programs give to one that they are still writing.
bool has_temporary_name(std::string_view path);

// Returns the export with its name in the lake, at version 0. A name with no date is for `today`.
lake::File name_export(store::ObjectInfo file, const config::NamedTime& time,
                       const config::TableName& table, Day today);

// Returns the files of each part, in order of day and time. The files of one part are in the order
// in which they were made, so that the last is the one that counts.
std::vector<std::vector<lake::File>> by_part(std::vector<lake::File> exports);

}  // namespace varve::onboard
