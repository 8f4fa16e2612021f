// Fields to typed cells (base/row.h).
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>

#include "base/type.h"
#include "base/zone.h"
#include "formats/options.h"
#include "formats/records.h"
#include "formats/values/evidence.h"

namespace varve::formats {

struct Value {
  enum State : uint8_t { Null, Good, Bad };

  // It is set when the state is Good, and is valid until the next parse or until the field is gone.
  std::string_view cell;
  State state;
};

// Each thread needs its own parser.
class ValueParser {
 public:
  ValueParser(const ReadOptions& options, Conventions conventions);

  // Adds to `evidence` what the spelling shows, unless an option has settled that already. An
  // unsure spelling adds its bit even when it is Bad under these conventions. `spelling` is the
  // column's own, if it has one.
  Value parse(Type type, const Field& field, Evidence& evidence,
              const Spelling* spelling = nullptr) {
    if (field.kind == Field::Null) return {{}, Value::Null};
    if (type.kind == Type::Text && !has_null_values_) return {field.text, Value::Good};
    return parse_typed(type, field, evidence, spelling);
  }

  // Does what parse() does for each field in a column of the grid, whose type must not be JSON. The
  // cells take the fields' places, and those of a fixed width are kept one after another at `room`.
  // A record with a Bad value is marked.
  void parse_column(Grid& grid, size_t column, char* room);

  // Says whether the fields that follow are of a record in Varve's own spelling (landed.h). The
  // options then apply only to a value that is not in that spelling: one that was bad when it
  // landed, or whose column had no type then.
  void expect_own_spelling(bool own) { own_spelling_ = own; }

  // Returns the field in Varve's own spelling, valid until the next call. It returns nothing if the
  // field needs no change, because neither the options nor the conventions bear on it. It adds to
  // `evidence` as parse() does.
  std::optional<Field> respell(Type type, const Field& field, Evidence& evidence,
                               const Spelling* spelling = nullptr);

  // Returns an error that says why the field is Bad. It has a hint, but no place.
  [[nodiscard]] Error explain(std::string_view column, Type type, const Field& field,
                              bool may_be_null) const;

 private:
  template <class Quick>
  void parse_each(Grid& grid, size_t column, char* room, const Quick& quick);
  Value parse_typed(Type type, const Field& field, Evidence& evidence, const Spelling* spelling);
  Value parse_spelled(Type type, Field field, Evidence& evidence, const Spelling* spelling);
  Value parse_json(const Field& field);
  std::optional<Value> parse_own(Type type, const Field& field);

  // These leave the value in `cell_`.
  bool read_clean(Type type, const Field& field, Evidence& evidence);
  bool read_plain_number(Type type, std::string_view text);
  bool read_spelled_number(Type type, std::string_view text, Evidence& evidence);
  bool read_moment(Type type, std::string_view text, bool plain, const std::string& format,
                   Evidence& evidence);

  template <class T>
  bool keep(const std::optional<T>& value);

  const ReadOptions& options_;
  Conventions conventions_;
  std::optional<TimeZone> zone_;
  bool has_null_values_;
  bool own_spelling_ = false;
  std::array<char, 16> cell_{};
  std::string scratch_;
  std::string bare_;  // It holds a number without its unit.
};

// A workbook's 11.75% is 0.1175 in a column of numbers that has no unit. This makes such a field
// the fraction, which is kept in `room`, and leaves any other as it is.
void drop_percent(Field& field, std::string& room);

}  // namespace varve::formats
