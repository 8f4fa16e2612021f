#include <unistd.h>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <ranges>

#include "cli/json.h"
#include "cli/options.h"

namespace varve::cli {
namespace {

constexpr std::pair<const char*, Answer::Format> kFormats[] = {
    {"table", Answer::Format::Table},     {"csv", Answer::Format::Csv},
    {"json", Answer::Format::Json},       {"jsonl", Answer::Format::JsonLines},
    {"parquet", Answer::Format::Parquet}, {"arrow", Answer::Format::Arrow}};

Answer::Format format_of(const Arguments& arguments) {
  for (const auto& [name, format] : kFormats) {
    if (arguments.value("--format") == name) return format;
  }
  return Answer::Format::Table;
}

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

Result<std::vector<Parameter>> read_parameters(const Arguments& arguments) {
  std::vector<Parameter> parameters;
  for (const std::string& value : arguments.values("--parameter")) parameters.push_back({value});
  if (!arguments.has("--parameters")) return parameters;
  if (!parameters.empty())
    return fail(usage_error("usage", "--parameters does not go with --parameter", "choose one"));

  const std::string file = arguments.value("--parameters");
  std::ifstream stream(std::filesystem::path(arguments.folder) / file);
  const auto refuse = [&](const std::string& message) {
    return fail(usage_error("bad-parameter", message,
                            R"(give a JSON file such as [{"text": "2024-03-04", "type": "DATE"}])")
                    .at(file));
  };
  if (!stream) return refuse("it cannot be read");
  try {
    for (const Json& item : Json::parse(stream).get<Json::array_t>()) {
      Parameter& parameter = parameters.emplace_back(std::nullopt, item.value("type", ""));
      if (!item.at("text").is_null()) parameter.text = item.at("text").get<std::string>();
    }
  } catch (const std::exception&) {
    return refuse("it is not a list of parameters");
  }
  return parameters;
}

// Returns 0 if the option was not given.
template <class Number>
Result<Number> read_limit(const Arguments& arguments, const std::string& option,
                          std::optional<Number> (*parse)(std::string_view), const char* hint) {
  if (!arguments.has(option)) return 0;
  const std::string text = arguments.value(option);
  if (const Number limit = parse(text).value_or(0); limit != 0) return limit;
  return fail(usage_error("bad-argument", option + " cannot be " + in_quotes(text), hint));
}

Result<Outcome> ask(const Arguments& arguments) {
  Question question;
  question.viewpoint = TRY(viewpoint_of(arguments));
  question.parameters = TRY(read_parameters(arguments));
  question.allows_unused_parameters = arguments.has("--parameter");
  question.time_limit =
      TRY(read_limit(arguments, "--time-limit", parse_duration, "give a time such as 30s"));
  question.sql = TRY(read_query(arguments));
  const uint64_t memory_limit =
      TRY(read_limit(arguments, "--memory-limit", parse_bytes, "give a size such as 512MB"));

  Answer answer = TRY(TRY(arguments.open(memory_limit)).ask(question));
  if (!answer.written_file().empty()) say("wrote " + answer.written_file());
  return std::move(answer).write(format_of(arguments), stdout).transform(done);
}

}  // namespace

Command sql_command() {
  std::vector<Option> options = {
      {.name = "QUERY", .help = "In DuckDB's dialect. Read from stdin if it is absent or -"},
      {.name = "--format", .value = "FORMAT", .help = "Default: table"}};
  options.back().choices.assign_range(kFormats | std::views::keys);
  options.append_range(viewpoint_options());
  options.append_range(std::vector<Option>{
      {.name = "--parameter", .takes = Option::Many, .value = "VALUE", .help = "For $1, then $2…"},
      {.name = "--parameters", .value = "FILE", .help = "The same with types and NULLs, as JSON"},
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
                       "varve sql \"FROM reports.exposure\" --at march  # as it was reported",
                       "varve sql --format parquet < report.sql > report.parquet"},
          .run = ask};
}

}  // namespace varve::cli
