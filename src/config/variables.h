// `${NAME}` and `${NAME:-default}` in the settings, which are read from the environment.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "config/toml.h"

namespace varve::config {

// Remembers what the settings took from the environment, so that no message need show it.
class Variables {
 public:
  // Replaces the variables in the settings that name a place, an endpoint or a password. A setting
  // that then is empty is taken out. SQL is never touched, as a value there could change its
  // meaning.
  Status expand(Node& top);

  // Lists the variables that had a value.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

  // Puts `${NAME}` wherever the text shows that variable's value, or the host, bucket or path in
  // it.
  [[nodiscard]] std::string conceal(std::string_view text) const;
  [[nodiscard]] Error conceal(Error error) const;

 private:
  struct Secret {
    std::string text;
    std::string name;
  };

  Status expand_at(Node& table, std::string_view path);
  Result<std::string> expanded(const Node& setting);
  void remember(const std::string& name, std::string_view value);

  std::vector<std::string> names_;
  std::vector<Secret> secrets_;  // The longest is first.
};

}  // namespace varve::config
