#include "cli/ingesting.h"

namespace varve::cli {
namespace {

Result<Outcome> run(const Arguments& arguments) {
  const auto workspace = TRY(history::Workspace::open(arguments.folder));
  const std::string name = arguments.value("DATASET");
  const std::string file = TRY(ingest::dataset_file(workspace, name, arguments.path(name)));
  const ingest::Dataset dataset = TRY(ingest::read_dataset(file, workspace.config));
  return ingest_dataset(arguments, workspace, dataset, {.redrive = true});
}

}  // namespace

Command redrive_command() {
  std::vector<Option> options = {
      {"DATASET", Option::One, "DATASET", "A dataset's name, or its file", true}, json_option()};
  options.append_range(engine_options());
  return {"redrive",
          "Run a dataset's failed tasks again, each from its checkpoint",
          std::move(options),
          {"varve redrive NovemberLogs", "varve redrive logs.json"},
          run};
}

}  // namespace varve::cli
