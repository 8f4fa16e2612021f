// A place that a table's files are pulled from. A new kind is a file that defines its `open_`
// function, a line in the table in source.cc, and a line in that of config/pull.cc.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "config/config.h"
#include "config/pull.h"
#include "store/object_store.h"

namespace varve::pull {

struct Fetched {
  // It is null if the source found that the file still has the stamp that is known.
  std::unique_ptr<store::ObjectReader> content;
  std::string stamp;
};

// A file is an ObjectInfo whose key is its path under the source's URL. Its stamp is empty if the
// source cannot tell whether it has changed without fetching it.
class Source {
 public:
  virtual ~Source() = default;

  // Returns the files, whether they match or not. It may pass over a folder that no pattern leads
  // into. If the settings have no `name`, it returns the one file.
  virtual Result<std::vector<store::ObjectInfo>> list() = 0;

  // Fills in the size, stamp and time of a file that matches, if the listing did not have them.
  virtual Status look(store::ObjectInfo& /*file*/) { return {}; }

  // Returns the whole file, or fails with `file-changed` if it is still being written. Reading the
  // content may fail in that way too.
  virtual Result<Fetched> fetch(const store::ObjectInfo& file, const std::string& known_stamp) = 0;

  // Returns a file's path or URL, which holds no secret.
  [[nodiscard]] virtual std::string url(const std::string& key) const = 0;

  // Returns how many fetches may run at once.
  [[nodiscard]] virtual size_t concurrency() const { return 1; }

  // Tells of the files that list() had to leave out.
  [[nodiscard]] virtual std::vector<Error> warnings() const { return {}; }
};

// Does no I/O. The settings must outlive the source.
using OpenedSource = Result<std::unique_ptr<Source>>;
OpenedSource open_source(const config::Pull& pull, const config::Config& config);

OpenedSource open_folder(const config::Pull& pull, const config::Config& config);
OpenedSource open_bucket(const config::Pull& pull, const config::Config& config);
OpenedSource open_sftp(const config::Pull& pull, const config::Config& config);
OpenedSource open_web(const config::Pull& pull, const config::Config& config);
OpenedSource open_postgres(const config::Pull& pull, const config::Config& config);

// The folder that a source lists, and the name of its one file if it has no `name`.
struct Root {
  std::string folder;  // It has no `/` at its end.
  std::string file;

  static Root of(const config::Pull& pull, std::string url);
};

// Returns the error for a URL that is a folder, in settings that have no `name`.
Error needs_name(std::string url);

// Returns a path of the settings as this process can open it. An empty one stays empty.
std::string settings_path(const std::string& path, const config::Config& config);

// Waits until this time of the system's clock, unless the call is stopped.
Status wait_until(Instant time);

}  // namespace varve::pull
