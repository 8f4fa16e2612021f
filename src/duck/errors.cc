#include "duck/errors.h"

#include <fmt/format.h>

#include "base/json.h"
#include "base/text.h"
#include "duck/token_tree.h"

namespace varve::duck {
namespace {

using namespace sqlstate;

struct Report {
  std::string kind;    // It is DuckDB's type of exception, such as "Binder".
  std::string detail;  // It is the subtype, or the kind of thing that the catalogue lacks.
  std::string message;
  std::optional<int64_t> position;
};

struct Kind {
  std::string_view name;
  std::string_view detail;
  std::string_view state;
};

// The first match counts, and an empty detail matches any.
constexpr Kind kKinds[] = {
    {"Parser", "", kSyntax},
    {"Syntax", "", kSyntax},
    {"Catalog", "Table", kUnknownTable},
    {"Catalog", "Function", kUnknownFunction},
    {"Catalog", "", kUnknownObject},
    {"Binder", "COLUMN_NOT_FOUND", kUnknownColumn},
    {"Binder", "NO_MATCHING_FUNCTION", kUnknownFunction},
    {"Binder", "", kUnbound},
    {"Conversion", "", kBadText},
    {"Out of Range", "", kOutOfRange},
    {"Invalid Input", "", kBadArgument},
    {"Permission", "", kNotAllowed},
    {"Not implemented", "", kNotSupported},
    {"INTERNAL", "", kInternal},
    {"FATAL", "", kInternal},
};

// SQL has finer codes for these, but DuckDB gives them no subtype: only their words tell them from
// the rest of their kind.
constexpr Kind kByWords[] = {
    {"Catalog", "Table with name", kUnknownTable},
    {"Binder", "does not have a column named", kUnknownColumn},
    {"Binder", "side of join", kUnknownColumn},
    {"Binder", "Referenced table", kUnknownTable},
    {"Binder", "Ambiguous", kAmbiguous},
    {"Binder", "Cannot compare", kWrongType},
    {"Binder", "GROUP BY clause", kGrouping},
    {"Conversion", "out of range", kOutOfRange},
};

constexpr std::string_view kOwnLead = "SQLSTATE ";
constexpr size_t kStateSize = 5;

// A report is a JSON object, "KIND Error: " and a message, or the second around the first.
Report read_report(std::string_view text) {
  constexpr std::string_view kAfterKind = " Error: ";
  Report report;
  if (const size_t end = text.find(kAfterKind); !text.starts_with('{') && end < text.size()) {
    report.kind = text.substr(0, end);
    text.remove_prefix(end + kAfterKind.size());
  }
  const Json json = Json::parse(mend_utf8(text), nullptr, false);
  const auto member = [&](const char* name) {
    return json.contains(name) && json[name].is_string() ? json[name].get<std::string>() : "";
  };
  if (member("exception_type").empty()) return {report.kind, "", std::string(text)};
  return {member("exception_type"),
          json.contains("type") ? member("type") : member("error_subtype"),
          member("exception_message"), parse_integer(member("position"))};
}

std::string_view state_of(const Report& report) {
  for (const auto& [kind, words, state] : kByWords) {
    if (report.kind == kind && report.detail.empty() && report.message.contains(words))
      return state;
  }
  for (const auto& [kind, detail, state] : kKinds) {
    if (report.kind == kind && report.detail.ends_with(detail)) return state;
  }
  return "";
}

// DuckDB's parser counts characters, and the rest of it bytes.
Place place_of(const Report& report, std::string_view sql) {
  if (!report.position || sql.empty()) return {};
  size_t end = 0;
  for (int64_t left = *report.position; left > 0 && end < sql.size(); --left) {
    ++end;
    while (report.detail == "SYNTAX_ERROR" && end < sql.size() && (sql[end] & 0xC0) == 0x80) ++end;
  }
  return Place{1, 1}.after(sql.substr(0, end));
}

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
  return fmt::format("{}{} {}", kOwnLead, state, message);
}

Error error_from_duckdb(std::string_view text, std::string_view sql) {
  const Report report = read_report(text);
  const std::string& kind = report.kind;
  const std::string cause = on_one_line(report.message);
  if (kind == "INTERRUPT" || (kind.empty() && cause == "Interrupted!")) return cancelled();
  if (kind == "Out of Memory") return out_of_memory();
  if (kind == "Invalid Input" && cause.starts_with(kOwnLead) &&
      cause.find(' ', kOwnLead.size()) == kOwnLead.size() + kStateSize)
    return query_error(cause.substr(kOwnLead.size(), kStateSize),
                       cause.substr(kOwnLead.size() + kStateSize + 1));
  std::string message = kind.empty() ? cause : fmt::format("{} Error: {}", kind, cause);
  if (kind == "IO" || kind == "HTTP") {
    return storage_error("query-storage", std::move(message),
                         "run the query again; if a file of the history is at fault, run "
                         "`varve verify`");
  }
  Error error = query_error(state_of(report), std::move(message));
  if (kind == "Catalog" && error.sqlstate == kUnknownTable) {
    // DuckDB would suggest one of its own tables.
    error =
        usage_error("unknown-table", error.message.substr(0, error.message.find(" Did you mean")),
                    "write source.table; SHOW TABLES lists what there is");
  }
  const Place place = place_of(report, sql);
  error.line = place.line;
  error.column = place.column;
  return error;
}

Error on_line_before(Error error) {
  if (error.line <= 1) error.column = 0;
  if (error.line != 0) --error.line;
  return error;
}

bool is_unbound(const Error& error) {
  return error.sqlstate.starts_with("42") && error.sqlstate != kSyntax &&
         error.sqlstate != kNotAllowed;
}

}  // namespace varve::duck
