// Where OpenLineage events go: a file of JSON Lines, an HTTP endpoint, or both.
#pragma once

#include <string>
#include <vector>

#include "config/openlineage.h"

namespace varve::api {

class Transport {
 public:
  // What the settings leave out comes from the OPENLINEAGE_ variables that other producers read.
  explicit Transport(config::OpenLineage settings);

  [[nodiscard]] bool is_on() const { return !settings_.url.empty() || !settings_.file.empty(); }
  [[nodiscard]] const std::string& job_namespace() const { return settings_.job_namespace; }

  // Tries each destination once, and returns the failures.
  [[nodiscard]] std::vector<Error> send(const std::string& event) const;

 private:
  [[nodiscard]] Status append(const std::string& event) const;
  [[nodiscard]] Status post(const std::string& event) const;

  config::OpenLineage settings_;
};

}  // namespace varve::api
