// A catalog in memory that lasts as long as this object, so that queries which share a database
// can each give the same names their own meaning.
#pragma once

#include <memory>
#include <string>

#include "duck/database.h"

namespace varve::duck {

class Catalog {
 public:
  static Result<std::unique_ptr<Catalog>> attach(const Database& database);

  Catalog(const Catalog&) = delete;
  ~Catalog();

  // The name needs no quotes in SQL.
  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  Catalog(Connection connection, std::string name)
      : connection_(std::move(connection)), name_(std::move(name)) {}

  // The catalog has its own connection, so that cancelling a query cannot stop the clean-up.
  Connection connection_;
  std::string name_;
};

}  // namespace varve::duck
