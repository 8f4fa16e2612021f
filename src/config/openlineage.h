// The [openlineage] section of varve.toml.
#pragma once

#include <string>

#include "base/error.h"
#include "base/time.h"

namespace varve::config {

class Section;

struct OpenLineage {
  std::string url;   // Empty: as OPENLINEAGE_URL says.
  std::string file;  // Absolute, or empty.
  std::string job_namespace;
  Duration timeout = 2 * kSecond;  // For each request.
};

Result<OpenLineage> read_openlineage(Section section, const std::string& folder);

}  // namespace varve::config
