// The [openlineage] section of varve.toml.
#pragma once

#include <string>

#include "base/error.h"
#include "base/time.h"

namespace varve::config {

class Section;

struct OpenLineage {
  std::string url;   // If it is empty, OPENLINEAGE_URL is used.
  std::string file;  // It is an absolute path, or empty.
  std::string job_namespace;
  Duration timeout = 2 * kSecond;  // It applies to each request.
};

Result<OpenLineage> read_openlineage(Section section, const std::string& folder);

}  // namespace varve::config
