// Any text is refused with a hint and a SQLSTATE, or becomes SQL whose brackets pair.
//
// fuzz-sources: base/error.cc base/text.cc base/time.cc base/type.cc base/zone.cc duck/errors.cc
// fuzz-sources: duck/sql.cc duck/token*.cc pg/types.cc pg/syntax/*.cc pg/typing/*.cc pg/values/*.cc
// fuzz-sources: duck/rows.cc duck/spelling.cc
// fuzz-libraries: lib::re2
#include "base/text.h"
#include "duck/token_tree.h"
#include "fuzz.h"
#include "pg/syntax/parser.h"
#include "pg/translate.h"

namespace varve {
namespace {

Result<pg::Table> any_table(const pg::Names& name, const std::string&) {
  return pg::Table{"s",
                   name.back(),
                   {{{"n"}, {pg::kInt8}},
                    {{"t"}, {pg::kText}},
                    {{"p"}, {pg::kNumeric, 18, 4}},
                    {{"ts"}, {pg::kTimestampTz}},
                    {{"j"}, {pg::kJson}}}};
}

bool brackets_pair(std::string_view sql) {
  const duck::TokenTree tokens(sql);
  int depth = 0;
  for (size_t i = 0; i < tokens.size() && depth >= 0; ++i)
    depth += tokens[i].is("(") ? 1 : tokens[i].is(")") ? -1 : 0;
  return depth == 0;
}

}  // namespace

void fuzz(std::string_view input) {
  if (!is_utf8(input) || input.contains('\0')) return;
  const pg::Context context{
      .table = any_table,
      .objects = [] { return std::vector<pg::Object>{{20'000, "s", "t"}}; },
      .setting = [](std::string_view name) { return std::string(name); },
      .set = [](const std::string&, const std::string&, bool) { return Status(); },
      .zone = "UTC"};
  const auto made = pg::parse_statement(input).and_then(
      [&](const pg::Statement& tree) { return pg::translate(tree, context); });
  require(made ? brackets_pair(made->sql)
               : !made.error().hint.empty() && !made.error().sqlstate.empty());
}

}  // namespace varve
