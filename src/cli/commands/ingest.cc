#include "cli/ingesting.h"
#include "cli/options.h"
#include "varve/text.h"

namespace varve::cli {
namespace {

Status read_share(const std::string& text, IngestRequest& request) {
  const size_t slash = text.find('/');
  const int64_t index = parse_integer(text.substr(0, slash)).value_or(-1);
  const int64_t count = parse_integer(text.substr(slash + 1)).value_or(0);
  if (index < 0 || index >= count) {
    return fail(usage_error("usage", "--share cannot take " + in_quotes(text),
                            "write it as I/N, with I from 0 to N-1"));
  }
  request.share = index;
  request.shares = count;
  return {};
}

Result<Outcome> run(const Arguments& arguments) {
  if (const auto line = arguments.optional("--print")) {
    const Project project = TRY(arguments.open());
    return print_source_records(project, arguments.value("DATASET"), *line, stdout).transform(done);
  }
  IngestRequest request{.plan = arguments.has("--plan")};
  if (const auto share = arguments.optional("--share")) TRY(read_share(*share, request));
  return ingest_dataset(arguments, std::move(request));
}

}  // namespace

Command ingest_command() {
  std::vector<Option> options = {
      {"DATASET", Option::One, "DATASET.json", "What to read, and the table that it feeds", true},
      {"--plan", Option::Nothing, "", "Check the dataset and count its tasks; write nothing"},
      {"--print", Option::One, "LINE", "Print the records of one manifest line; write nothing"},
      {"--share", Option::One, "I/N", "Run every Nth planned task, as a Spark executor does"},
      json_option()};
  options.append_range(engine_options());
  return {"ingest",
          "Bring files or streams into the lake by a dataset file, and load them",
          std::move(options),
          {"varve ingest logs.json  # run it again to go on",
           "varve ingest logs.json --print Nov22/a.log  # try out the reader",
           "varve ingest crawl.json --engine spark --master spark://head:7077"},
          run};
}

}  // namespace varve::cli
