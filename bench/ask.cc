// usage: bench_ask PROJECT USER QUERY...
// Runs the queries in one session, as the user or, if USER is empty, as the owner, to whom no grant
// and no sandbox applies. Prints the seconds that each took, to its last row.
#include <fmt/format.h>

#include "query/session.h"

namespace varve {
namespace {

Status ask(const std::string& project, const std::string& user, std::span<char* const> queries) {
  const auto session = TRY(query::Session::open(TRY(table::Workspace::open(project)), {}));
  query::Options options;
  if (!user.empty()) options.user = user;
  for (const char* sql : queries) {
    const Instant start = system_now();
    const query::Answer answer = TRY(session->run(sql, options));
    while (TRY(answer.rows->next())) continue;
    fmt::println("{}", static_cast<double>(system_now() - start) / kSecond);
  }
  return {};
}

}  // namespace
}  // namespace varve

int main(int count, char** words) {
  if (count < 4) return 2;
  const varve::Status asked = varve::ask(words[1], words[2], {words + 3, words + count});
  if (!asked) fmt::println(stderr, "{}", asked.error().text());
  return asked ? 0 : 1;
}
