#include "duck/errors.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"

namespace varve::duck {
namespace {

using namespace sqlstate;

struct Spelling {
  std::string_view start;
  std::string_view within;
  std::string_view state;
};

// The first match counts.
constexpr Spelling kSpellings[] = {
    {"Parser Error", "", kSyntax},
    {"Syntax Error", "", kSyntax},
    {"Catalog Error: Table with", "", kUnknownTable},
    {"Catalog Error", "Function with name", kUnknownFunction},
    {"Catalog Error", "", kUnknownObject},
    {"Binder Error: Referenced column", "", kUnknownColumn},
    {"Binder Error", "does not have a column named", kUnknownColumn},
    {"Binder Error", "side of join", kUnknownColumn},
    {"Binder Error: Referenced table", "", kUnknownTable},
    {"Binder Error: Ambiguous", "", kAmbiguous},
    {"Binder Error: No function matches", "", kUnknownFunction},
    {"Binder Error: Cannot compare", "", kWrongType},
    {"Binder Error", "GROUP BY clause", kGrouping},
    {"Binder Error", "", kUnbound},
    {"Conversion Error", "out of range", kOutOfRange},
    {"Conversion Error", "", kBadText},
    {"Out of Range Error", "", kOutOfRange},
    {"Invalid Input Error", "", kBadArgument},
    {"Permission Error", "", kNotAllowed},
    {"Not implemented Error", "", kNotSupported},
    {"INTERNAL Error", "", kInternal},
    {"FATAL Error", "", kInternal},
};

constexpr std::string_view kOwnLead = "Invalid Input Error: SQLSTATE ";
constexpr size_t kStateSize = 5;

std::string on_one_line(std::string_view text) {
  std::vector<std::string> lines;
  for (const auto line : split(text, '\n')) {
    if (!trim(line).empty()) lines.emplace_back(trim(line));
  }
  return join(lines, " ");
}

}  // namespace

Error query_error(std::string_view state, std::string message, std::string hint) {
  Error error = usage_error("bad-query", std::move(message), std::move(hint));
  error.sqlstate = state;
  return error;
}

Error cancelled() { return usage_error("cancelled", "the query was cancelled", "run it again"); }

Error out_of_memory() {
  return usage_error("out-of-memory", "the query needs more memory than it may have",
                     "ask for fewer rows or columns");
}

std::string message_for_duckdb(std::string_view state, std::string_view message) {
  return fmt::format("SQLSTATE {} {}", state, message);
}

Error error_from_duckdb(std::string_view message) {
  constexpr std::string_view kExcerpt = "\n\nLINE ";
  const size_t excerpt = std::min(message.find(kExcerpt), message.size());
  std::string text = on_one_line(message.substr(0, excerpt));
  if (text.starts_with("INTERRUPT Error") || text.starts_with("Interrupted")) return cancelled();
  if (text.starts_with("Out of Memory Error")) return out_of_memory();
  if (text.starts_with("IO Error") || text.starts_with("HTTP Error")) {
    return storage_error("query-storage", std::move(text),
                         "run the query again; if a file of the history is at fault, run "
                         "`varve verify`");
  }
  if (text.starts_with(kOwnLead) && text.find(' ', kOwnLead.size()) == kOwnLead.size() + kStateSize)
    return query_error(text.substr(kOwnLead.size(), kStateSize),
                       text.substr(kOwnLead.size() + kStateSize + 1));

  const auto* known = std::ranges::find_if(kSpellings, [&](const Spelling& one) {
    return text.starts_with(one.start) && text.contains(one.within);
  });
  Error error = query_error(known != std::end(kSpellings) ? known->state : "", std::move(text));
  if (excerpt < message.size()) {
    error.line =
        parse_integer(split(message.substr(excerpt + kExcerpt.size()), ':')[0]).value_or(0);
  }
  return error;
}

bool is_unbound(const Error& error) {
  return error.sqlstate.starts_with("42") && error.sqlstate != kSyntax &&
         error.sqlstate != kNotAllowed;
}

}  // namespace varve::duck
