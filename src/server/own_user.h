// The user that `varve console` makes for whoever starts it. It may read everything and write
// nothing, and exists only in this process.
#pragma once

#include <string>

#include "config/config.h"

namespace varve::server {

class OwnUser {
 public:
  // Takes a name that the settings do not have, and a new random password.
  explicit OwnUser(const config::Config& config);

  void add_to(config::Config& config) const;

  // Returns the address that logs it in at the console that has this URL.
  [[nodiscard]] std::string link(const std::string& url) const;

 private:
  config::User user_;
  std::string password_;
};

}  // namespace varve::server
