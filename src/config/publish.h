// The [[publish]] sections of varve.toml.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "config/table.h"
#include "store/location.h"

namespace varve::config {

struct Config;
class Section;

// A place that each run keeps up to date with one view of a table.
struct Publish {
  TableName table;
  store::Location place;
  std::string view;  // It is "history", "current" or "audit".
};

// Reads the sections into `config`, whose own places and tables must have been read.
Status read_publications(Section& top, Config& config);

}  // namespace varve::config
