// Errors as PostgreSQL reports them.
#pragma once

#include <string_view>

#include "base/error.h"
#include "server/postgres/wire.h"

namespace varve::server::postgres {

enum class Severity : uint8_t { Notice, Error, Fatal };

std::string_view sqlstate(const Error& error);

// Writes the error with its SQLSTATE and hint, and with Varve's own code as the detail.
void write_error(Writer& out, const Error& error, Severity severity);

}  // namespace varve::server::postgres
