#include "config/openlineage.h"

#include "base/text.h"
#include "config/section.h"

namespace varve::config {

Result<OpenLineage> read_openlineage(Section section, const std::string& folder) {
  OpenLineage settings{section.text("url"), section.text("file"), section.text("namespace")};
  settings.timeout = section.duration("timeout").value_or(settings.timeout);
  if (section.has("url") && !settings.url.starts_with("http://") &&
      !settings.url.starts_with("https://")) {
    section.reject("url", in_quotes(settings.url) + " is not an HTTP URL",
                   R"(write it as "http://localhost:5000", or use `file`)");
  }
  if (settings.file.contains("://")) {
    section.reject("file", "events can be appended only to a local file",
                   "give a path, or use `url`");
  }
  if (!settings.file.empty() && !settings.file.starts_with('/'))
    settings.file.insert(0, folder + "/");
  TRY(section.finish());
  return settings;
}

}  // namespace varve::config
