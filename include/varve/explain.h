// Accounts of a project, written as the commands of the same names print them. None changes
// anything. The JSON keeps its meaning from release to release, while the text is for people. Most
// of the same facts are in the `varve` schema, for Project::ask.
#pragma once

#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>
#include <vector>

#include "varve/project.h"

#pragma GCC visibility push(default)
namespace varve {

struct Printout {
  std::FILE* file = stdout;
  bool json = false;
};

struct Health {
  bool is_alarming = false;     // One of the troubles that were asked about is there.
  std::vector<Error> failures;  // These kept a part of the account from being made.
};

// Shows how fresh each table, replica and stream is. `fail_on` names the troubles that are
// alarming, as `varve status --fail-on` does. By default they are an overdue delivery and a failing
// replica.
Result<Health> explain_status(const Project& project, const std::vector<std::string>& tables,
                              Printout out, const std::vector<std::string>& fail_on = {});

// Shows one entity's life: each change, and the file and run that it came from.
Status explain_why(const Project& project, const std::string& table, const Key& key, Printout out);

// Shows what a user can see, and which grants say so.
Status explain_grants(const Project& project, const std::string& user, Printout out);

struct DiffRequest {
  std::string table;
  Viewpoint from;  // Its user is the one for both sides.
  Viewpoint to;
  std::optional<uint64_t> limit;  // It limits the rows that are shown, and not the counts.
  std::vector<std::string> key;   // Rows are matched by these columns, or else by a table's key.
};

// Shows how a table or view differs between two viewpoints.
Status explain_diff(const Project& project, const DiffRequest& request, Printout out,
                    const Control& control = {});

struct LineageRequest {
  std::string column;       // This is source/table[.column]. If it is empty, it is every view.
  bool downstream = false;  // It shows what is made from the column, and not what that is made of.
  bool mermaid = false;     // The text is a Mermaid flowchart.
};

Status explain_lineage(const Project& project, const LineageRequest& request, Printout out);

struct LakeRequest {
  std::vector<std::string> names;  // Each is a source or a source/table. Naming none means all.
  std::optional<Day> from;
  std::optional<Day> to;    // This day is included.
  bool superseded = false;  // Lower versions are listed too.
  bool checksums = true;    // This reads each file that is not loaded.
  bool manifest = false;    // The text is one key to a line, as a dataset's manifest has them.
};

// Lists the lake's files, as `varve ls` does.
Status explain_lake(const Project& project, const LakeRequest& request, Printout out,
                    const Control& control = {});

// Lists the tasks of a dataset, which is given by its name or its file, or of all if that is empty.
// A `state` such as "ERRORED" keeps to those tasks. It returns a line of totals for each dataset.
Result<std::vector<std::string>> explain_tasks(const Project& project, const std::string& dataset,
                                               const std::string& state, Printout out);

// Writes the error records of a dataset, or of all, as JSON lines.
Status print_error_records(const Project& project, const std::string& dataset, std::FILE* file);

// Writes the records that a dataset reads from one line of its manifest, as JSON lines.
Status print_source_records(const Project& project, const std::string& dataset,
                            const std::string& line, std::FILE* file);

}  // namespace varve
#pragma GCC visibility pop
