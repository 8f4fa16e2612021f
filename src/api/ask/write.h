// A query's rows in a file, written as they come.
#pragma once

#include <cstdio>

#include "duck/rows.h"

namespace varve::api {

Status write_table(duck::Rows& rows, std::FILE* file);
Status write_csv(duck::Rows& rows, std::FILE* file);
Status write_json(duck::Rows& rows, std::FILE* file, bool as_lines);
Status write_parquet(duck::Rows& rows, std::FILE* file);

// Returns the columns' names, with any that is repeated made distinct.
std::vector<std::string> distinct_names(const duck::Rows& rows);

}  // namespace varve::api
