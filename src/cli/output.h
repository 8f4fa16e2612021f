// A result on stdout, written as its rows come.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "duck/rows.h"

namespace varve::cli {

// table, csv, json, jsonl and parquet.
std::vector<std::string> output_formats();

Status print_rows(duck::Rows& rows, std::string_view format);

// Bytes on stdout. Fails if they cannot be written, as on a full disk.
Status write_out(std::string_view bytes);

}  // namespace varve::cli
