// Converting a Field to and from Arrow's description of it.
#pragma once

#include <span>

#include "duck/rows.h"

struct ArrowSchema;

namespace varve::duck {

// Completes a field that has its name, format, metadata and children. The values of an enum are its
// one child. It fails with a usage error for a type that Value cannot read.
Result<Field> completed(Field field);

// Reads the columns of a result.
Result<std::vector<Field>> read_fields(const ArrowSchema& schema);

// Fills `schema` with a struct of `fields`, which must outlive it.
void describe_fields(std::span<const Field> fields, ArrowSchema& schema);

}  // namespace varve::duck
