#include "server/own_user.h"

#include <fmt/ranges.h>

#include <set>

#include "server/crypto.h"
#include "server/serve.h"

namespace varve::server {
namespace {

std::string random_word() {
  constexpr size_t kBytes = 16;
  const std::string bytes = random_bytes(kBytes);
  return fmt::format("{:02x}", fmt::join(std::vector<uint8_t>(bytes.begin(), bytes.end()), ""));
}

}  // namespace

OwnUser::OwnUser(const config::Config& config) : password_(random_word()) {
  user_ = {.name = "owner", .roles = {random_word()}, .password = password_verifier(password_)};
  while (config.access.user(user_.name)) user_.name += "_";
}

void OwnUser::add_to(config::Config& config) const {
  std::erase_if(config.access.users,
                [&](const config::User& one) { return one.name == user_.name; });
  config.access.users.push_back(user_);
  std::set<std::string> sources = {"varve"};
  for (const config::Table& table : config.tables) sources.insert(table.name.source);
  for (const std::string& source : sources)
    config.access.grants.push_back({.role = user_.roles.front(), .table = {source, "*"}});
}

// A browser does not send what follows the #.
std::string OwnUser::link(const std::string& url) const {
  return fmt::format("{}/#/log-in?user={}&password={}", url, user_.name, password_);
}

}  // namespace varve::server
