// `varve status --availability`.
#pragma once

#include <vector>

#include "cli/command.h"

namespace varve::cli {

// `options`, followed by --availability and those that go with it.
std::vector<Option> with_availability_options(std::vector<Option> options);

Result<Outcome> show_availability(const Arguments& arguments);

}  // namespace varve::cli
