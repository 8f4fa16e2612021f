#include <unistd.h>

#include <cstdio>

#include "base/text.h"
#include "cli/output.h"
#include "cli/querying.h"
#include "cli/terminal.h"

namespace varve::cli {
namespace {

Result<std::string> read_query(const Arguments& arguments) {
  if (arguments.value("QUERY", "-") != "-") return arguments.value("QUERY");
  if (!arguments.has("QUERY") && isatty(STDIN_FILENO) != 0) {
    return fail(usage_error("bad-argument", "there is no query",
                            "give one in quotes, as in varve sql \"SHOW TABLES\", or on stdin"));
  }
  std::string query;
  for (int c = 0; (c = std::getchar()) != EOF;) query += static_cast<char>(c);
  return query;
}

Result<Outcome> ask(const Arguments& arguments) {
  query::Options options = TRY(query_options(arguments));
  for (const auto& value : arguments.values("--parameter")) options.parameters.push_back({value});
  if (arguments.has("--time-limit")) {
    const std::string limit = arguments.value("--time-limit");
    options.time_limit = parse_duration(limit).value_or(0);
    if (options.time_limit == 0) {
      return fail(usage_error("bad-argument", "--time-limit cannot be " + in_quotes(limit),
                              "give a time such as 30s"));
    }
  }
  const std::string query = TRY(read_query(arguments));
  const auto answer = TRY(TRY(open_session(arguments))->run(query, options));
  if (answer.written && !answer.written->file.empty()) say("wrote " + answer.written->file);
  TRY(print_rows(*answer.rows, arguments.value("--format", "table")));
  return Outcome::Done;
}

}  // namespace

Command sql_command() {
  std::vector<Option> options = {
      {.name = "QUERY", .help = "In DuckDB's dialect. Read from stdin if it is absent or -"},
      {.name = "--format",
       .value = "FORMAT",
       .help = "Default: table",
       .choices = output_formats()}};
  options.append_range(querying_options());
  options.append_range(std::vector<Option>{
      {.name = "--parameter", .takes = Option::Many, .value = "VALUE", .help = "For $1, then $2…"},
      {.name = "--time-limit", .value = "TIME", .help = "Give up after this long, such as 30s"},
      {.name = "--memory-limit",
       .value = "SIZE",
       .help = "Spill or give up past this, such as 2GB"}});
  return {.name = "sql",
          .summary = "Ask the history",
          .options = std::move(options),
          .examples = {"varve sql \"SHOW TABLES\"",
                       "varve sql \"FROM acme.bonds\" --valid-time 2020-03-31  # as true that day",
                       "varve sql \"FROM acme.bonds__history WHERE isin = 'XS01'\"  # each version",
                       "varve sql --format parquet < report.sql > report.parquet"},
          .run = ask};
}

}  // namespace varve::cli
