// varve.marks: each mark, with what it pins.
#include "replica/marks.h"

#include "query/relation.h"

namespace varve::query {
namespace {

Status fill(Scope& scope, duck::InMemoryTable& in_memory) {
  for (const table::Mark& mark : TRY(replica::all_marks(scope.workspace()))) {
    const Json stored = mark.json();
    in_memory.add({mark.name, mark.made, mark.valid_time, duck::Cell::unless_empty(mark.reason),
                   mark.user, json_text(stored["tables"]), json_text(stored["views"])});
  }
  return {};
}

}  // namespace

std::vector<Relation> marks_relation(const config::Config&) {
  return {{.schema = "varve",
           .name = "marks",
           .headings = {{"name"},
                        {"system_time", Type::Timestamp},
                        {"valid_time", Type::Timestamp},
                        {"reason"},
                        {"user_name"},
                        {"tables", Type::Json},
                        {"views", Type::Json}},
           .fill = fill}};
}

}  // namespace varve::query
