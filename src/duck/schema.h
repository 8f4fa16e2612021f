// Converting a Field to and from Arrow's description of it.
#pragma once

#include <span>

#include "duck/rows.h"

struct ArrowSchema;

namespace varve::duck {

// Reads the columns of a result. It fails with a usage error for a type that Value cannot read.
Result<std::vector<Field>> read_fields(const ArrowSchema& schema);

// Fills `schema` with a struct of `fields`, which must outlive it.
void describe_fields(std::span<const Field> fields, ArrowSchema& schema);

}  // namespace varve::duck
