#include "onboard/column_types.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "duck/sql.h"
#include "formats/values/date_format.h"

namespace varve::onboard {
namespace {

using namespace formats;

class TypeChooser {
 public:
  TypeChooser(const Sample& sample, std::vector<Setting>& settings)
      : sample_(sample), settings_(settings) {}

  std::vector<ProposedColumn> run() && {
    for (const SampledColumn& column : sample_.columns) {
      doubts_.push_back(doubt_about_number(column));
      if (doubts_.back().empty()) evidence_ |= column.profile.evidence();
    }
    conventions_ = {seen(kDecimalComma) && !seen(kDecimalPoint), seen(kDayFirst)};
    for (size_t i = 0; i < sample_.columns.size(); ++i)
      columns_.push_back(choose(sample_.columns[i], doubts_[i]));
    settle_decimal_mark();
    settle_date_order();
    return std::move(columns_);
  }

 private:
  [[nodiscard]] bool seen(Evidence bits) const { return (evidence_ & bits) != 0; }

  void tell(const SampledColumn& column, std::string_view what) {
    settings_.push_back({fmt::format("{} {}.", in_quotes(column.name), what), ""});
  }

  // Says why a column whose values all read as numbers may be something else, if it may.
  [[nodiscard]] std::string doubt_about_number(const SampledColumn& column) const {
    const Profile::Signs& signs = column.profile.signs();
    const bool by_point = column.profile.type({}).is_number();
    if (!by_point && !column.profile.type({.decimal_comma = true}).is_number()) return "";
    if (!signs.same_number.empty()) return signs.same_number + " would be one number";
    if (!signs.with_point.empty() &&
        (column.folded.contains("version") ||
         ends_in_word(column.name, {"ver", "release", "section", "revision"})))
      return "it is named like a version, and as numbers 1.1 and 1.10 would be one";
    if (by_point) return "";
    if (signs.all_addresses) return in_quotes(signs.with_point) + " may be an address";
    if (sample_.semicolons || signs.is_surely_decimal) return "";
    return signs.with_comma.empty() ? in_quotes(signs.with_point) + " may be a code"
                                    : in_quotes(signs.with_comma) + " may be a list";
  }

  ProposedColumn choose(const SampledColumn& column, const std::string& doubt) {
    const Profile& profile = column.profile;
    const Profile::Signs& signs = profile.signs();
    ProposedColumn proposed{column.name, doubt.empty() ? profile.type(conventions_) : Type()};
    if (!doubt.empty()) {
      tell(column, "stays text, since " + doubt);
    } else if (proposed.type.is_number()) {
      choose_number(column, proposed);
    } else if (proposed.type.kind == Type::Text) {
      choose_date_format(column, proposed);
    }
    if (proposed.type.kind != Type::Text) proposed.placeholders.assign_range(signs.placeholders);
    return proposed;
  }

  void choose_number(const SampledColumn& column, ProposedColumn& proposed) {
    const Profile::Signs& signs = column.profile.signs();
    proposed.spelling.unit = signs.unit;
    if (!signs.unit.empty()) {
      tell(column, fmt::format("is a number without its {}, as in {}", in_quotes(signs.unit),
                               in_quotes(signs.with_unit)));
    } else if (!signs.with_last_zero.empty()) {
      tell(column, fmt::format("is a number, so the last zero of {} counts for nothing. If it is a "
                               "code, make it text",
                               in_quotes(signs.with_last_zero)));
    }
    const bool is_named_as_time = column.folded.contains("date") ||
                                  column.folded.contains("time") ||
                                  ends_in_word(column.name, {"dt", "ts", "at", "day"});
    const std::string_view format = column.profile.format_of_count();
    if (proposed.type.kind != Type::Bigint || !is_named_as_time || format.empty()) return;
    proposed.type = {format.starts_with('%') ? Type::Date : Type::Timestamp};
    proposed.spelling.format = format;
    tell(column, fmt::format("is a {}, by its name and since {} reads as {}", proposed.type.name(),
                             in_quotes(signs.first), format));
  }

  void choose_date_format(const SampledColumn& column, ProposedColumn& proposed) {
    const Profile& profile = column.profile;
    const Profile::Signs& signs = profile.signs();
    std::vector<std::string> fitting = profile.date_formats();
    // Its dates may have their day and month in another order than the table's other columns do.
    const Type other_order = profile.type({.day_first = !conventions_.day_first});
    if (other_order.is_moment()) fitting = {conventions_.day_first ? "%m/%d/%Y" : "%d/%m/%Y"};
    if (fitting.size() > 1 && seen(kDayFirst) != seen(kMonthFirst))
      std::erase_if(fitting, [&](const std::string& format) {
        return puts_day_first(format) != seen(kDayFirst);
      });
    if (fitting.size() == 1) {
      proposed.spelling.format = fitting.front();
      proposed.type = {profile.has_time() ? Type::Timestamp : Type::Date};
      tell(
          column,
          fmt::format("is a {}, since {} reads as {}{}", proposed.type.name(),
                      in_quotes(signs.first), fitting.front(),
                      fitting.front().contains("%y") ? ", whose years run from 1969 to 2068" : ""));
    } else if (!fitting.empty()) {
      tell(column,
           fmt::format(
               "stays text, since {} could be {}. To make it a date, give it one as its `format`",
               in_quotes(signs.first), join(fitting, " or ")));
    } else if (const std::string* odd = profile.odd_one_out()) {
      tell(column,
           fmt::format("stays text because of {}, though most of its values are numbers or dates",
                       in_quotes(*odd)));
    } else if (profile.type({.decimal_comma = !conventions_.decimal_comma}).is_number()) {
      tell(column,
           fmt::format("stays text, since {} has another decimal mark than other columns do",
                       in_quotes(signs.with_comma.empty() ? signs.with_point : signs.with_comma)));
    }
  }

  // Returns a value that shows this evidence, in quotes.
  [[nodiscard]] std::string shown_by(Evidence bits, std::string Profile::Signs::* sign) const {
    for (size_t i = 0; i < columns_.size(); ++i) {
      const Profile& profile = sample_.columns[i].profile;
      if (doubts_[i].empty() && (profile.evidence() & bits) != 0 &&
          !(profile.signs().*sign).empty())
        return in_quotes(profile.signs().*sign);
    }
    return "";
  }

  // The mark is set even where each sampled file settles it, since the next may not.
  void settle_decimal_mark() {
    if (!sample_.semicolons && !seen(kUnsureComma | kDecimalComma)) return;
    if (!seen(kDecimalPoint | kDecimalComma))
      return keep_as_text(kUnsureComma | kUnsurePoint, &Profile::Signs::unsure,
                          R"(# decimal_mark = "."  # or ",")");
    if (!conventions_.decimal_comma)
      return settings_.push_back(
          {"As the files write their numbers.", R"(decimal_mark = ".")", Setting::Plain});
    const std::string comma = shown_by(kDecimalComma, &Profile::Signs::with_comma);
    settings_.push_back(
        {fmt::format("Numbers have a decimal comma, as {} shows.",
                     comma.empty() ? shown_by(kDecimalComma, &Profile::Signs::with_point) : comma),
         R"(decimal_mark = ",")"});
  }

  void settle_date_order() {
    if (!seen(kDayFirst | kMonthFirst))
      return keep_as_text(kUnsureDate, &Profile::Signs::unsure,
                          R"(# date_format = "%d/%m/%Y"  # or "%m/%d/%Y")");
    settings_.push_back(
        {fmt::format(
             "Dates such as {} have the {} first.",
             shown_by(conventions_.day_first ? kDayFirst : kMonthFirst, &Profile::Signs::first),
             conventions_.day_first ? "day" : "month"),
         conventions_.day_first ? R"(date_format = "%d/%m/%Y")" : R"(date_format = "%m/%d/%Y")"});
  }

  void keep_as_text(Evidence unsure, std::string Profile::Signs::* sign, std::string advice) {
    std::vector<std::string> names;
    for (size_t i = 0; i < columns_.size(); ++i) {
      if ((sample_.columns[i].profile.evidence() & unsure) == 0 ||
          columns_[i].type.kind == Type::Text)
        continue;
      names.push_back(columns_[i].name);
      columns_[i] = {columns_[i].name};
    }
    if (names.empty()) return;
    settings_.push_back({fmt::format("Left as text, since values such as {} can be read two ways: "
                                     "{}. To give them a type, say which.",
                                     shown_by(unsure, sign), quoted_list(names)),
                         std::move(advice)});
  }

  const Sample& sample_;
  std::vector<Setting>& settings_;
  std::vector<std::string> doubts_;
  Evidence evidence_ = 0;
  Conventions conventions_;
  std::vector<ProposedColumn> columns_;
};

}  // namespace

std::string ProposedColumn::toml() const {
  std::string more;
  for (const auto& [key, value] :
       {std::pair("format", spelling.format), {"unit", spelling.unit}, {"from", from}}) {
    if (!value.empty()) more += fmt::format(", {} = {}", key, config::toml_string(value));
  }
  return more.empty() ? config::toml_string(type.name())
                      : fmt::format("{{ type = \"{}\"{} }}", type.name(), more);
}

bool ends_in_word(std::string_view name, std::initializer_list<std::string_view> words) {
  const std::string lower = ascii_lower(name);
  return std::ranges::any_of(words, [&](std::string_view word) {
    if (!lower.ends_with(word)) return false;
    const size_t at = name.size() - word.size();
    return at == 0 || lower[at - 1] < 'a' || (name[at] < 'a' && name[at - 1] >= 'a');
  });
}

std::vector<ProposedColumn> choose_types(const Sample& sample, std::vector<Setting>& settings) {
  return TypeChooser(sample, settings).run();
}

// `null_values` holds in every column, and NA is also Namibia. So if a column of text has one of
// the values, the others drop theirs by themselves.
void settle_placeholders(const Sample& sample, std::vector<ProposedColumn>& columns,
                         std::vector<Setting>& settings) {
  std::set<std::string> values, in_text;
  std::vector<std::string> names;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (columns[i].type.kind == Type::Text)
      in_text.insert_range(sample.columns[i].profile.signs().placeholders);
    values.insert_range(columns[i].placeholders);
    if (!columns[i].placeholders.empty()) names.push_back(columns[i].name);
  }
  if (values.empty()) return;
  const std::vector<std::string> listed(values.begin(), values.end());
  const bool is_shared = std::ranges::find_first_of(values, in_text) != values.end();
  settings.push_back({fmt::format("{} is taken for NULL, so that these have a type: {}.",
                                  quoted_list(listed), quoted_list(names)),
                      is_shared ? "" : "null_values = " + toml_list(listed)});
  for (ProposedColumn& column : columns) {
    if (!is_shared || column.placeholders.empty()) continue;
    column.from = "trim(" + duck::identifier(column.name) + ")";
    for (const std::string& value : column.placeholders)
      column.from = fmt::format("nullif({}, {})", column.from, duck::literal(value));
  }
}

}  // namespace varve::onboard
