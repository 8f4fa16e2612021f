// Fields from and to Arrow's description of them.
#pragma once

#include <span>

#include "duck/rows.h"

struct ArrowSchema;

namespace varve::duck {

// A usage error for a type that Value cannot read.
Result<Field> read_field(const ArrowSchema& schema);

// Fills `schema` with a struct of `fields`, which must outlive it.
void describe_fields(std::span<const Field> fields, ArrowSchema& schema);

}  // namespace varve::duck
