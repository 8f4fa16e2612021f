#include "config/access.h"

#include <algorithm>

#include "base/text.h"
#include "config/section.h"

namespace varve::config {
namespace {

Result<User> read_user(Section section) {
  User user{.name = section.name(),
            .roles = section.texts("roles"),
            .password = section.text("password"),
            .file = section.file(),
            .line = section.line()};
  if (section.has("password") && !user.password.starts_with("SCRAM-SHA-256$")) {
    section.reject("password", "a password is kept only as its verifier",
                   "write here what `varve passwd` prints");
  }
  Section attributes = section.section("attributes");
  for (const auto& key : attributes.keys()) user.attributes.emplace_back(key, attributes.text(key));
  TRY(attributes.finish());
  TRY(section.finish());
  return user;
}

Result<Named<Mask>> read_masks(Section section) {
  Named<Mask> masks;
  for (const auto& column : section.keys()) {
    const std::string name =
        section.choice(column, {std::begin(kMaskNames), std::end(kMaskNames) - 1});
    masks.emplace_back(column, static_cast<Mask>(std::ranges::find(kMaskNames, name) - kMaskNames));
  }
  TRY(section.finish());
  return masks;
}

void check_target(Section& section, const Grant& grant, std::span<const Table> tables) {
  if (grant.table.source == "varve") {
    for (const char* key : {"rows", "columns", "mask", "write"}) {
      if (!section.has(key)) continue;
      section.reject(key, "a grant on the metadata takes no " + in_quotes(key),
                     "remove it; to give less, name one relation, as in \"varve/commits\"");
    }
    return;
  }
  std::vector<std::string> names;
  for (const Table& table : tables) {
    if (grant.covers(table.name)) return;
    names.push_back(table.name.text());
  }
  section.reject("table", "no table of varve.toml matches " + in_quotes(section.text("table")),
                 suggest(grant.table.text(), names, "write source/table or source/*"));
}

void check_writes(Section& section, const Grant& grant) {
  for (const auto& column : grant.write) {
    const auto same = [&](const std::string& other) {
      return fold_name(other) == fold_name(column);
    };
    if (!grant.columns || std::ranges::any_of(*grant.columns, same)) continue;
    section.reject("write", in_quotes(column) + " may be written but is not among `columns`",
                   "add it to `columns`, or take it out of `write`");
  }
}

Result<Grant> read_grant(Section section, std::span<const Table> tables) {
  Grant grant{.role = section.required_text("role", "analysts"),
              .file = section.file(),
              .line = section.line()};
  const std::string table = section.required_text("table", "source/table");
  const size_t slash = std::min(table.find('/'), table.size());
  grant.table = {table.substr(0, slash), table.substr(std::min(slash + 1, table.size()))};
  grant.rows = section.text("rows");
  if (section.has("rows") && trim(grant.rows).empty()) {
    section.reject("rows", "`rows` is empty", "leave it out to grant every row");
  }
  if (section.has("columns")) grant.columns = section.texts("columns");
  if (grant.columns && grant.columns->empty()) {
    section.reject("columns", "`columns` is empty", "leave it out to grant every column");
  }
  grant.masks = TRY(read_masks(section.section("mask")));
  grant.write = section.texts("write");
  check_target(section, grant, tables);
  check_writes(section, grant);
  TRY(section.finish());
  return grant;
}

}  // namespace

std::string_view mask_name(Mask mask) { return kMaskNames[std::to_underlying(mask)]; }

Result<const User*> Access::user(std::string_view name) const {
  std::vector<std::string> names;
  for (const User& user : users) {
    if (user.name == name) return &user;
    names.push_back(user.name);
  }
  return fail(usage_error("unknown-user", "varve.toml has no user " + in_quotes(name),
                          suggest(name, names, "add a [users.NAME] section")));
}

std::vector<const Grant*> Access::grants_on(const TableName& table, const User& user) const {
  std::vector<const Grant*> held;
  for (const Grant& grant : grants) {
    if (grant.covers(table) && std::ranges::contains(user.roles, grant.role))
      held.push_back(&grant);
  }
  return held;
}

Result<Access> read_access(Section& top, std::span<const Table> tables) {
  Access access;
  Section users = top.section("users");
  for (const auto& name : users.keys()) access.users.push_back(TRY(read_user(users.section(name))));
  TRY(users.finish());
  for (Section& grant : top.sections("grants")) {
    access.grants.push_back(TRY(read_grant(std::move(grant), tables)));
  }
  return access;
}

}  // namespace varve::config
