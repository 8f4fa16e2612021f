// Every function that the rooms call in a source file that uses Arrow's library.
#pragma once

#include "api/ask/arrow.h"
#include "base/call.h"
#include "delta/checkpoint.h"
#include "delta/parquet.h"
#include "formats/parquet/reader.h"
#include "pull/result_file.h"

namespace varve {

// Each has the address of its namesake as the binary that makes this struct knows it.
struct ArrowCalls {
  CallOfThread* call_of_thread = &varve::call_of_thread;
  decltype(&formats::open_parquet) open_parquet = &formats::open_parquet;
  decltype(&delta::make_checkpoint) make_checkpoint = &delta::make_checkpoint;
  decltype(&delta::parse_checkpoint) parse_checkpoint = &delta::parse_checkpoint;
  decltype(&delta::parse_tombstones) parse_tombstones = &delta::parse_tombstones;
  decltype(&delta::ParquetReader::open) open_reader = &delta::ParquetReader::open;
  decltype(&delta::ParquetReader::group_count) group_count = &delta::ParquetReader::group_count;
  decltype(&delta::ParquetReader::group_rows) group_rows = &delta::ParquetReader::group_rows;
  decltype(&delta::ParquetReader::may_reach) may_reach = &delta::ParquetReader::may_reach;
  decltype(&delta::ParquetReader::read) read = &delta::ParquetReader::read;
  decltype(&pull::ResultFile::add) add_result = &pull::ResultFile::add;
  decltype(&pull::ResultFile::finish) finish_result = &pull::ResultFile::finish;
  decltype(&api::export_stream) export_stream = &api::export_stream;
  decltype(&api::write_arrow) write_arrow = &api::write_arrow;
};

}  // namespace varve
