// The functions that give PostgreSQL's answers where DuckDB's own would not. Workers define them.
#pragma once

#include <vector>

#include "duck/scalar_function.h"

namespace varve::pg {

std::vector<duck::ScalarFunction> native_functions();

}  // namespace varve::pg
