// INSERT, UPDATE and DELETE on a `changes` table: each lands as a file in the lake.
#pragma once

#include <memory>

#include "query/query_context.h"
#include "query/write/statement.h"

namespace varve::query {

// The user's own half of the statement runs as any query of theirs does. The rows that it gives are
// then checked against the stored rows and the grants, in the reader's database.
Result<Written> write(const std::shared_ptr<QueryContext>& context, const Entry& entry,
                      const WriteStatement& statement, const Times& times);

}  // namespace varve::query
