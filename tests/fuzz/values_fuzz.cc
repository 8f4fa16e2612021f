// A value that is read is written in a spelling that reads back the same, and only an unsure
// spelling depends on the conventions.
//
// fuzz-sources: base/memory.cc base/error.cc base/row.cc base/text.cc base/time.cc
// fuzz-sources: base/type.cc formats/values/*.cc formats/json/compact.cc
// fuzz-sources: base/zone.cc
// fuzz-libraries: FastFloat::fast_float ICU::i18n
#include <array>

#include "base/row.h"
#include "formats/values/parser.h"
#include "fuzz.h"

void varve::fuzz(std::string_view input) {
  using namespace formats;
  constexpr std::array<Type, 8> kTypes = {{{Type::Bigint},
                                           {Type::Double},
                                           {Type::Decimal, 8, 3},
                                           {Type::Decimal, 38, 10},
                                           {Type::Boolean},
                                           {Type::Date},
                                           {Type::Timestamp},
                                           {Type::Json}}};
  const Type type = kTypes[take_byte(input) % kTypes.size()];
  const ReadOptions options, formatted{.decimal_mark = ",", .date_format = "%d/%m/%y %S.%f%z"};
  ValueParser usual(options, {}), other(options, {true, true}), told(formatted, {});
  const Field field{input, 0, Field::Text};

  Evidence evidence = 0, other_evidence = 0, told_evidence = 0;
  const Value value = usual.parse(type, field, evidence);
  const Value other_value = other.parse(type, field, other_evidence);
  told.parse(type, field, told_evidence);
  require(evidence == other_evidence && told_evidence == 0);
  if ((evidence & (kUnsureComma | kUnsurePoint | kUnsureDate)) == 0) {
    require(value.state == other_value.state && value.cell == other_value.cell);
  }
  if (value.state != Value::Good) return;

  // Whatever `ingest` respells is the same value under any options and conventions.
  ValueParser speller(options, {});
  if (const auto respelled = speller.respell(type, field, evidence)) {
    told.expect_own_spelling(true);
    require(told.parse(type, *respelled, evidence).cell == value.cell);
  }
  const std::string text = cell_text(type, value.cell);
  require(other.parse(type, {text, 0, Field::Plain}, evidence).cell == value.cell);
}
