// A query's rows as Arrow, in types that every Arrow library knows.
//
// DuckDB's batches are handed on as they are, except for its extension types. A 128-bit integer
// becomes decimal128(38, 0), a one-byte boolean becomes Arrow's own, and the others become text.
// An interval becomes a duration, since neither Polars nor pandas can show an interval.
#pragma once

#include <cstdio>
#include <memory>

#include "duck/rows.h"

struct ArrowArrayStream;

namespace varve::api {

Status export_stream(std::shared_ptr<duck::Rows> rows, ArrowArrayStream* stream);

// Writes an IPC stream. One that fails half-way lacks its end mark.
Status write_arrow(std::shared_ptr<duck::Rows> rows, std::FILE* file);

}  // namespace varve::api
