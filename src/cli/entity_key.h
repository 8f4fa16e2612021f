// The --key options, which name one entity.
#pragma once

#include <string>

#include "cli/command.h"
#include "config/table.h"

namespace varve::cli {

// Each COLUMN=VALUE, as history::Entity takes them.
Result<config::Named<std::string>> entity_key(const Arguments& arguments);

}  // namespace varve::cli
