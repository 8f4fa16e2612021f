// A manifest: the complete list of a dataset's files, a task to each line.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ingest/connector.h"
#include "ingest/files/layout.h"

namespace varve::ingest {

struct LineFile {
  const FileRole* role;
  std::string key;
};

// What a line means. `local` keys are paths, which may not leave their directory.
struct LineRules {
  const ReaderLayout& layout;
  bool local;

  // Returns the line's files in the layout's order. Errors have no place.
  [[nodiscard]] Result<std::vector<LineFile>> files(std::string_view line) const;

  // Returns the line in its canonical spelling, which is its task's id.
  [[nodiscard]] Result<std::string> task_id(std::string_view line) const;
};

// The `manifestFile` of a dataset.
class Manifest {
 public:
  // Checks the manifest's fields, and fetches nothing.
  static Result<Manifest> open(const ConnectorContext& context);

  // Returns a task for each line that is not blank. An error names its line.
  [[nodiscard]] Result<std::vector<Plan::NewTask>> tasks(const LineRules& rules) const;

 private:
  Section section_;
  std::string place_;
  std::string contents_;
  std::optional<store::Location> link_;
};

// Resolves a path against the dataset file's folder, or against that of varve.toml if it exists
// only there.
Result<store::Location> locate_input(std::string_view path, const ConnectorContext& context);

}  // namespace varve::ingest
