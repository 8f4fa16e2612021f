#include "cli/ingesting.h"
#include "cli/options.h"

namespace varve::cli {
namespace {

Result<Outcome> run(const Arguments& arguments) {
  return ingest_dataset(arguments, {.redrive = true});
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
