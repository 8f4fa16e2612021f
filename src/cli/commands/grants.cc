#include <fmt/format.h>

#include <algorithm>

#include "base/json.h"
#include "base/text.h"
#include "cli/querying.h"
#include "cli/terminal.h"
#include "history/upkeep/failover.h"
#include "query/policy/policy.h"

namespace varve::cli {
namespace {

using query::Policy;

Json grant_json(const Policy& policy, const config::Grant& grant,
                std::span<const history::ShownColumn> columns) {
  Json shown = Json::object();
  for (const auto& column : columns) {
    if (const auto mask = policy.reveals(grant, column.life)) shown[column.name] = mask_name(*mask);
  }
  return {{"role", grant.role},
          {"line", grant.line},
          {"rows", grant.rows.empty() ? Json() : Json(grant.rows)},
          {"columns", shown},
          {"write", grant.write}};
}

Result<Json> table_json(const history::Workspace& workspace, const config::User& user,
                        const config::Table& settings) {
  const auto table = TRY(history::open_for_reading(workspace, settings, warn));
  const Policy policy(workspace.config, user, settings, table);
  const auto columns = history::columns_of(table, settings, {});
  const auto ever = history::columns_of(table, settings, {history::View::Audit});
  Json json = {{"table", settings.name.text()},
               {"grants", Json::array()},
               {"hidden", Json::array()},
               {"audit", !policy.unmasked(ever).grants().empty()}};
  for (const auto* grant : policy.grants())
    json["grants"].push_back(grant_json(policy, *grant, columns));
  for (const auto& column : columns) {
    const auto covers = [&](const auto* grant) {
      return policy.reveals(*grant, column.life).has_value();
    };
    if (std::ranges::none_of(policy.grants(), covers)) json["hidden"].push_back(column.name);
  }
  return json;
}

Result<Json> access_json(const history::Workspace& workspace, const config::User& user) {
  const config::Config& config = workspace.config;
  Json json = {{"user", user.name},
               {"roles", user.roles},
               {"attributes", Json::object()},
               {"tables", Json::array()},
               {"metadata", Json::array()}};
  for (const auto& [name, value] : user.attributes) json["attributes"][name] = value;
  for (const config::Table& table : config.tables) {
    if (config.access.grants_on(table.name, user).empty()) continue;
    json["tables"].push_back(TRY(table_json(workspace, user, table)));
  }
  for (const config::Grant& grant : config.access.grants) {
    if (grant.table.source != "varve" || !std::ranges::contains(user.roles, grant.role)) continue;
    json["metadata"].push_back(
        {{"table", grant.table.text()}, {"role", grant.role}, {"line", grant.line}});
  }
  return json;
}

std::string listed(const Json& names) { return join(names.get<std::vector<std::string>>()); }

void print_line(int indent, std::string_view label, std::string_view text) {
  if (!text.empty()) print(fmt::format("{:{}}{:12}{}", "", indent, label, printable(text)));
}

void print_reason(const Json& grant) {
  print(fmt::format("  by the role {} ({}:{})", in_quotes(grant["role"].get<std::string>()),
                    config::kFileName, grant["line"].get<uint64_t>()));
}

void print_table(const Json& table) {
  print("\n" + printable(table["table"].get<std::string>()));
  for (const Json& grant : table["grants"]) {
    std::vector<std::string> columns;
    for (const auto& [name, mask] : grant["columns"].items()) {
      columns.push_back(mask == "plain" ? name
                                        : fmt::format("{} ({})", name, mask.get<std::string>()));
    }
    print_reason(grant);
    print_line(4, "rows", grant["rows"].is_null() ? "all" : grant["rows"].get<std::string>());
    print_line(4, "columns", join(columns));
    print_line(4, "may write", listed(grant["write"]));
  }
  print_line(2, "hidden", listed(table["hidden"]));
  print_line(2, "audit",
             table["audit"].get<bool>() ? "yes, in the rows of grants that hide and mask nothing"
                                        : "no: that needs a grant of every column, unmasked");
}

void print_access(const Json& access) {
  print(printable(access["user"].get<std::string>()));
  print_line(2, "roles", listed(access["roles"]));
  for (const auto& [name, value] : access["attributes"].items()) {
    print_line(2, "attribute", name + " = " + in_quotes(value.get<std::string>()));
  }
  for (const Json& table : access["tables"]) print_table(table);
  for (const Json& grant : access["metadata"]) {
    print("\n" + printable(grant["table"].get<std::string>()));
    print_reason(grant);
  }
  if (access["tables"].empty() && access["metadata"].empty()) {
    print("\nsees nothing: no grant is to any of these roles");
  }
}

Result<Outcome> explain(const Arguments& arguments) {
  const auto session = TRY(open_session(arguments));
  TRY(session->check_grants());
  const auto workspace = session->workspace();
  const config::User* user = TRY(workspace->config.access.user(arguments.value("USER")));
  const Json access = TRY(access_json(*workspace, *user));
  if (arguments.has("--json")) {
    print(json_text(access));
  } else {
    print_access(access);
  }
  return Outcome::Done;
}

}  // namespace

Command grants_command() {
  return {
      .name = "grants",
      .summary = "Explain what a user can see, and why",
      .options = {{.name = "USER", .help = "As in varve.toml", .required = true}, json_option()},
      .examples = {"varve grants ana", "varve sql \"FROM crm.addresses\" --as ana  # see it"},
      .run = explain};
}

}  // namespace varve::cli
