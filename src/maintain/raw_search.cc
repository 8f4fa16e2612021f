#include "maintain/raw_search.h"

#include "base/text.h"
#include "formats/format.h"
#include "formats/landed.h"
#include "formats/values/parser.h"
#include "load/decoder.h"
#include "load/derivations.h"

namespace varve::maintain {
namespace {

// Tells whether a raw file's records are an entity's.
class RecordMatcher {
 public:
  RecordMatcher(const table::Entity& entity, formats::RecordFile& file,
                const config::Table& settings, const formats::ReadOptions& options)
      : entity_(entity),
        file_(file),
        splitter_(file.splitter()),
        one_way_(options, {}),
        other_way_(options, {.decimal_comma = true, .day_first = true}) {
    for (const Column& column : entity.columns())
      spellings_.push_back(options.spelling_of(fold_name(settings.resolve_alias(column.name))));
  }

  bool matches(std::string_view record) {
    // A bad record's fields may be out of place, so its text decides.
    if (!splitter_->split(record, fields_)) return entity_.is_mentioned_in(record);
    const bool own_spelling =
        !file_.has_header() && formats::how_landed(record) == formats::Landed::OwnSpelling;
    one_way_.expect_own_spelling(own_spelling);
    other_way_.expect_own_spelling(own_spelling);
    states_.assign(entity_.columns().size(), State::Absent);
    for (const formats::Field& field : fields_.fields) {
      while (positions_.size() <= field.column)
        positions_.push_back(entity_.positions_ever(file_.column_name(positions_.size())));
      for (const size_t position : positions_[field.column]) {
        if (states_[position] != State::Equal) states_[position] = compare(position, field);
      }
    }
    for (size_t position = 0; position < states_.size(); ++position) {
      const bool is_null = !find_cell(entity_.row(), position);
      if (states_[position] != State::Equal && !(is_null && states_[position] == State::Absent))
        return false;
    }
    return true;
  }

 private:
  // Says how a record compares with the entity in one column. Any field that may be that column
  // will do.
  enum class State : uint8_t { Absent, Equal, Other };

  State compare(size_t position, const formats::Field& field) {
    const Type type = entity_.columns()[position].type;
    const auto is_equal = [&](const formats::Value& value) {
      if (value.state == formats::Value::Null) return !find_cell(entity_.row(), position);
      return value.state == formats::Value::Good && entity_.has_value(position, type, value.cell);
    };
    const formats::Spelling* spelling = spellings_[position];
    formats::Evidence evidence = 0;
    const bool equal =
        is_equal(one_way_.parse(type, field, evidence, spelling)) ||
        (evidence != 0 && is_equal(other_way_.parse(type, field, evidence, spelling)));
    return equal ? State::Equal : State::Other;
  }

  const table::Entity& entity_;
  formats::RecordFile& file_;
  std::unique_ptr<formats::Splitter> splitter_;
  formats::ValueParser one_way_;  // A spelling such as 03/04/2021 matches if either reading does.
  formats::ValueParser other_way_;
  formats::Fields fields_;
  std::vector<std::vector<size_t>> positions_;       // It is indexed by the file's column number.
  std::vector<const formats::Spelling*> spellings_;  // It has one for each of the entity's columns.
  std::vector<State> states_;
};

}  // namespace

Result<std::vector<uint64_t>> RawSearch::records_in(std::unique_ptr<store::ObjectReader> object,
                                                    const lake::FileName& name, size_t most) const {
  std::vector<uint64_t> found;
  if (object->info().size == 0) return found;
  const auto type = formats::file_type(name.suffix, settings_.reading);
  if (!type) return fail(formats::unknown_format(name.suffix));
  formats::ReadOptions options = load::read_options(settings_, schema_);
  options.deriver = load::make_deriver(settings_, schema_);
  const auto records = TRY(formats::open_records(std::move(object), *type, options));
  RecordMatcher matcher(entity_, *records, settings_, options);
  for (formats::Chunk chunk; found.size() < most && TRY(records->next(chunk)) == Next::Ready;) {
    for (size_t i = 0; i < chunk.spans.size() && found.size() < most; ++i) {
      if (matcher.matches(chunk.record(i))) found.push_back(chunk.first_record + i);
    }
  }
  return found;
}

}  // namespace varve::maintain
