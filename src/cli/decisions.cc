#include "cli/decisions.h"

#include <algorithm>

#include "base/text.h"

namespace varve::cli {
namespace {

Status add_days(const Arguments& arguments, const std::string& option, const config::Config& config,
                std::vector<Day> history::Decisions::* days, history::RunRequest& request) {
  for (const std::string& text : arguments.values(option)) {
    const size_t at = text.rfind('@');
    const auto day = at == text.npos ? std::nullopt : parse_day(text.substr(at + 1));
    if (!day) {
      return fail(usage_error("usage", option + " cannot take " + in_quotes(text),
                              "write it as SOURCE/TABLE@YYYY-MM-DD"));
    }
    const config::TableName& table = TRY(config.table(text.substr(0, at)))->name;
    history::Decisions& decisions =
        request.decisions.try_emplace(table, request.load.decisions).first->second;
    (decisions.*days).push_back(*day);
    if (std::ranges::contains(decisions.accept, *day) &&
        std::ranges::contains(decisions.withdraw, *day)) {
      return fail(usage_error("usage", text + " is both accepted and withdrawn", "choose one"));
    }
    if (!request.tables.empty()) request.tables.push_back(table.text());
  }
  return {};
}

}  // namespace

std::vector<Option> decision_options() {
  return {{"--accept", Option::Many, "SOURCE/TABLE@DAY", "Load a day that a guard refuses"},
          {"--withdraw", Option::Many, "SOURCE/TABLE@DAY", "Take a day as never delivered"}};
}

Status add_decisions(const Arguments& arguments, const config::Config& config,
                     history::RunRequest& request) {
  TRY(add_days(arguments, "--accept", config, &history::Decisions::accept, request));
  return add_days(arguments, "--withdraw", config, &history::Decisions::withdraw, request);
}

}  // namespace varve::cli
