// How a table's files are laid out: the settings without which their rows cannot be told.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "formats/options.h"
#include "lake/listing.h"
#include "onboard/feeds.h"
#include "onboard/setting.h"

namespace varve::onboard {

// Rows that are no data, though they stand among it. The keys are folded names, and an empty value
// is NULL.
using RowPattern = std::map<std::string, std::string>;

struct Layout {
  formats::ReadOptions options;
  bool is_xml = false;
  Operation operation;
  std::vector<Setting> settings;
  std::vector<RowPattern> skipped;
  std::vector<std::string> skipped_reasons;
  std::vector<std::string> repeated_names;  // A header has each of these twice.
};

// Looks at a few of the files, which must be in order of day. It fails only if storage does.
Result<Layout> find_layout(store::ObjectStore& store, std::span<const lake::File* const> files);

// Tells whether a suffix is that of a document or a picture, whose bytes are not looked at.
bool is_document(std::string_view suffix);

}  // namespace varve::onboard
