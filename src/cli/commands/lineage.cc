#include "cli/options.h"

namespace varve::cli {
namespace {

Result<Outcome> lineage(const Arguments& arguments) {
  const Project project = TRY(arguments.open());
  const std::string format = arguments.value("--format");
  const LineageRequest request{arguments.value("COLUMN"), arguments.has("--downstream"),
                               arguments.has("--mermaid") || format == "mermaid"};
  const bool json = arguments.has("--json") || format == "json";
  return explain_lineage(project, request, {stdout, json}).transform(done);
}

}  // namespace

Command lineage_command() {
  return {
      "lineage",
      "Follow a view's column back to source columns and files, or a source column forward",
      {{"COLUMN", Option::One, "SOURCE/TABLE[.COLUMN]", "Where to start; every view by default"},
       {"--downstream", Option::Nothing, "", "Show what is made from it"},
       {"--format", Option::One, "FORMAT", "How to print it", false, {"text", "mermaid", "json"}},
       {"--mermaid", Option::Nothing, "", "The same as --format mermaid"},
       json_option()},
      {"varve lineage reports/exposure.total", "varve lineage acme/bonds.price --downstream",
       "varve lineage --format mermaid  # every view, as a flowchart"},
      lineage};
}

}  // namespace varve::cli
