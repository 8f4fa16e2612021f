// Whatever a client sends is refused with a hint, or gives text that is safe to pass on.
//
// fuzz-sources: base/error.cc base/text.cc base/time.cc duck/token*.cc server/postgres/messages.cc
// fuzz-sources: server/postgres/parameters.cc server/postgres/statement.cc base/zone.cc
// fuzz-sources: server/postgres/settings.cc duck/errors.cc pg/types.cc pg/values/*.cc
// fuzz-sources: duck/rows.cc duck/spelling.cc
// fuzz-libraries: lib::re2
#include "base/text.h"
#include "fuzz.h"
#include "server/postgres/messages.h"
#include "server/postgres/parameters.h"
#include "server/postgres/settings.h"
#include "server/postgres/statement.h"

namespace varve {
namespace {

using namespace server::postgres;

bool accepted(const auto& result) {
  require(result || (!result.error().code.empty() && !result.error().hint.empty()));
  return result.has_value();
}

void require_text(std::string_view text) { require(is_utf8(text) && !text.contains('\0')); }

void read_statement(std::string_view sql) {
  require_text(sql);
  const auto statement = Statement::parse(duck::TokenTree(sql), {});
  if (!accepted(statement)) return;
  Settings settings;
  for (const auto& assignment : statement->assignments) {
    accepted(settings.set(assignment.name, assignment.value.value_or("")));
  }
  require(settings.statement_timeout() >= 0);
}

void read_value(uint8_t choice, std::string_view bytes) {
  const pg::KnownType& type = pg::all_types()[(choice >> 2) % pg::all_types().size()];
  const auto argument =
      read_argument((choice & 2) != 0 ? type.array : type.oid, (choice & 1) != 0, bytes);
  if (!accepted(argument)) return;
  require_text(argument->text.value());
  if (const auto parameter = for_duckdb(*argument); accepted(parameter))
    require_text(parameter->text.value());
}

}  // namespace

// The first byte is a message's type; or 0 for the opening packet, or 1 for a parameter.
void fuzz(std::string_view input) {
  const auto type = static_cast<char>(take_byte(input));
  if (type == 0) {
    accepted(parse_opening(input));
  } else if (type == 1) {
    const uint8_t choice = take_byte(input);
    read_value(choice, input);
  } else if (const auto message = parse_message(type, input); accepted(message)) {
    if (const auto* query = std::get_if<Query>(&*message)) read_statement(query->sql);
    if (const auto* parse = std::get_if<Parse>(&*message)) read_statement(parse->sql);
    require(!parse_message(type, std::string(input) + '\0'));
  }
}

}  // namespace varve
