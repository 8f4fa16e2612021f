#include "server/postgres/errors.h"

#include <algorithm>

#include "base/text.h"

namespace varve::server::postgres {
namespace {

constexpr std::pair<std::string_view, std::string_view> kByCode[] = {
    {"bad-message", "08P01"},        {"message-too-large", "54000"},
    {"bad-encoding", "22021"},       {"bad-parameter", "22P02"},
    {"bad-setting", "22023"},        {"bad-temporal-clause", "42601"},
    {"bad-statement", "42601"},      {"bad-write", "22000"},
    {"bad-grant", "42501"},          {"not-allowed", "42501"},
    {"not-supported", "0A000"},      {"columns-changed", "0A000"},
    {"not-undone", "0A000"},         {"unknown-type", "0A000"},
    {"read-only", "25006"},          {"no-transaction", "25P01"},
    {"failed-transaction", "25P02"}, {"unknown-savepoint", "3B001"},
    {"unknown-statement", "26000"},  {"unknown-portal", "34000"},
    {"statement-exists", "42P05"},   {"portal-exists", "42P03"},
    {"unknown-table", "42P01"},      {"login-failed", "28P01"},
    {"locked-out", "28000"},         {"tls-required", "28000"},
    {"unknown-user", "28000"},       {"login-revoked", "28000"},
    {"out-of-memory", "53200"},      {"too-many-connections", "53300"},
    {"too-many-prepared", "54000"},  {"too-many-columns", "54011"},
    {"cancelled", "57014"},          {"time-limit", "57014"},
    {"timed-out", "57P05"},          {"too-many-cursors", "53000"},
    {"unknown-mark", "42704"},
};

}  // namespace

std::string_view sqlstate(const Error& error) {
  for (const auto& [code, state] : kByCode) {
    if (error.code == code) return state;
  }
  if (!error.sqlstate.empty()) return error.sqlstate;
  if (error.kind == ErrorKind::Usage) return "42000";
  return error.kind == ErrorKind::Data ? "22000" : "58030";
}

void write_error(Writer& out, const Error& error, Severity severity) {
  const auto message = out.message(severity == Severity::Notice ? 'N' : 'E');
  const auto field = [&](char name, std::string_view text) {
    if (!text.empty()) out.byte(name).string(is_utf8(text) ? std::string(text) : printable(text));
  };
  constexpr const char* kSeverities[] = {"NOTICE", "ERROR", "FATAL"};
  for (const char name : {'S', 'V'}) field(name, kSeverities[std::to_underlying(severity)]);
  field('C', sqlstate(error));
  field('M', error.message);
  field('D', "Varve's code is " + error.code + ".");
  field('H', error.hint);
  // Drivers prepare the statement again when this routine is named.
  if (error.code == "columns-changed") field('R', "RevalidateCachedQuery");
  out.byte(0);
}

}  // namespace varve::server::postgres
