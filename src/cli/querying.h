// What the commands that query have in common.
#pragma once

#include <memory>
#include <vector>

#include "cli/command.h"
#include "query/session.h"

namespace varve::cli {

// --valid-time, --system-time and --as.
std::vector<Option> querying_options();
Result<query::Options> query_options(const Arguments& arguments);

// With every room's relations, and warnings on stderr.
query::Session::Settings session_settings();

// With --as, a broken grant stops it.
Result<std::unique_ptr<query::Session>> open_session(const Arguments& arguments);

}  // namespace varve::cli
