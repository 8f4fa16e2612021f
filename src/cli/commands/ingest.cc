#include "base/text.h"
#include "cli/ingesting.h"
#include "cli/terminal.h"
#include "ingest/files/spark_reader.h"

namespace varve::cli {
namespace {

Result<ingest::Share> read_share(const std::string& text) {
  const auto numbers = split(text, '/');
  const int64_t index = parse_integer(numbers.front()).value_or(-1);
  const int64_t count = parse_integer(numbers.back()).value_or(0);
  if (numbers.size() == 2 && index >= 0 && index < count)
    return ingest::Share{static_cast<size_t>(index), static_cast<size_t>(count)};
  return fail(usage_error("usage", "--share cannot take " + in_quotes(text),
                          "write it as I/N, with I from 0 to N-1"));
}

Result<Outcome> run(const Arguments& arguments) {
  const auto workspace = TRY(history::Workspace::open(arguments.folder));
  const ingest::Dataset dataset =
      TRY(ingest::read_dataset(arguments.path(arguments.value("DATASET")), workspace.config));
  if (arguments.has("--print")) {
    if (!dataset.reads_files())
      return fail(usage_error("usage", "--print is for S3 and LOCAL datasets", "leave it out"));
    const auto source = TRY(ingest::FileSource::open({workspace, dataset, {}, warn}));
    TRY(ingest::print_line(source, arguments.value("--print"), print));
    return Outcome::Done;
  }
  ingest::Request request{.plan = arguments.has("--plan")};
  if (arguments.has("--share")) request.share = TRY(read_share(arguments.value("--share")));
  return ingest_dataset(arguments, workspace, dataset, std::move(request));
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
