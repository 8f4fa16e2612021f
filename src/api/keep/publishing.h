// Refreshing the places that the settings list under [[publish]].
#pragma once

#include <span>
#include <vector>

#include "api/state.h"
#include "publish/publish.h"

namespace varve::api {

// Returns the sections for these tables, or for all if none is named.
std::vector<const config::Publish*> publications_of(const config::Config& config,
                                                    std::span<const std::string> tables);

// Tells how far a place has come. An error holds no secret.
Result<publish::Standing> standing_of(const table::Workspace& workspace,
                                      const config::Publish& listed);

// Refreshes the places of these tables. A failure is only a warning, since the commits stand and
// the next run catches up.
std::vector<Refreshed> publish_after_commit(const State& project,
                                            std::span<const std::string> tables);

// Takes what a table has erased out of each listed place that it was published to. Returns why that
// is unfinished, if it is.
std::vector<Error> forget_in_publications(const State& project, const config::Table& table);

}  // namespace varve::api
