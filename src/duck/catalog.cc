#include "duck/catalog.h"

#include <fmt/format.h>

#include "duck/api.h"

namespace varve::duck {

Result<std::unique_ptr<Catalog>> Catalog::attach(const Database& database) {
  const Connection connection = TRY(database.connect());
  const std::string name = fmt::format("varve__{}", ++database.state_->catalogs);
  TRY(connection.execute("ATTACH ':memory:' AS " + name));
  return std::unique_ptr<Catalog>(new Catalog(connection, name));
}

Catalog::~Catalog() { std::ignore = connection_.execute("DETACH " + name_); }

}  // namespace varve::duck
