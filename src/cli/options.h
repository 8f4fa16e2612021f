// The options that several commands have, each with the function that reads it.
#pragma once

#include <vector>

#include "cli/command.h"

namespace varve::cli {

Option json_option();
Option plan_option();
Option tables_option();

// These go with an argument that names a place.
Option region_option();
Option endpoint_option();
Place place_of(const Arguments& arguments, std::string_view name);

// These are --valid-time, --system-time, --at and --as.
std::vector<Option> viewpoint_options();
Result<Viewpoint> viewpoint_of(const Arguments& arguments);

// Returns an empty string if the option was not given.
Result<std::string> mark_of(const Arguments& arguments, const std::string& option);

// These are --engine and --master.
std::vector<Option> engine_options();
bool wants_spark(const Arguments& arguments);

// Reads each --key COLUMN=VALUE.
Result<Key> key_of(const Arguments& arguments);

}  // namespace varve::cli
