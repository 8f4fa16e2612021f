// The rewriter refuses with a hint, or leaves no clause; it never touches a query that has none,
// nor any text that is put in a string.
//
// fuzz-sources: base/error.cc base/text.cc base/time.cc base/type.cc duck/sql.cc duck/token*.cc
// fuzz-sources: query/clause.cc query/edits.cc query/temporal.cc query/write/statement.cc
// fuzz-sources: query/time_cells.cc
#include "duck/sql.h"
#include "fuzz.h"
#include "query/temporal.h"
#include "query/write/statement.h"

void varve::fuzz(std::string_view input) {
  using namespace query;
  int bound = 0;
  const auto bind = [&](const Reference& reference) -> Result<Binding> {
    ++bound;
    Binding binding{"c.s.r"};
    if (reference.valid.names_column) binding.valid = {"vf", "vt"};
    if (reference.system.names_column) binding.system = {"sf", "st"};
    return binding;
  };
  const std::string quoted = "SELECT " + duck::literal(input) + " AS " + duck::identifier(input);
  require(rewrite_temporal(duck::TokenTree(quoted), bind).value().sql() == quoted);

  const auto tree = duck::TokenTree::written(input);
  const auto write = read_write(tree);
  require(!write || write->fault || !write->fault.error().hint.empty());

  const auto rewritten = rewrite_temporal(tree, bind);
  if (!rewritten) return require(!rewritten.error().hint.empty());
  require(bound > 0 || rewritten->sql() == input);
  require(rewrite_temporal(*rewritten, bind).value().sql() == rewritten->sql());
}
