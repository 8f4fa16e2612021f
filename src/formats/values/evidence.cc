#include "formats/values/evidence.h"

#include <optional>

#include "base/text.h"

namespace varve::formats {
namespace {

std::string shown(const Witness& witness, std::string_view otherwise) {
  return witness.text.empty() ? std::string(otherwise) : in_quotes(witness.text);
}

std::string with_line(const Witness& witness, std::string_view otherwise) {
  return shown(witness, otherwise) +
         (witness.line != 0 ? " on line " + std::to_string(witness.line) : "");
}

// Two ways to write one kind of value.
struct Choice {
  Evidence no, yes;
  Evidence unsure;  // These spellings could be either.
  std::string_view no_name, yes_name, code, hint;

  [[nodiscard]] bool shows_both(Evidence evidence) const {
    return (evidence & no) != 0 && (evidence & yes) != 0;
  }

  // Tells whether the file is written the `yes` way. It returns nothing if the file shows neither
  // way, or both.
  [[nodiscard]] std::optional<bool> answer(FileEvidence evidence) const {
    if ((evidence.all() & (no | yes)) == 0 || shows_both(evidence.all())) return {};
    return (evidence.all() & yes) != 0;
  }

  [[nodiscard]] bool decide(FileEvidence evidence, bool assumed) const {
    return (evidence.kept & unsure) == 0 ? assumed : answer(evidence).value_or(assumed);
  }

  [[nodiscard]] Status check(FileEvidence evidence, const Witnesses& witness) const {
    const Evidence in_doubt = answer(evidence) ? 0 : evidence.kept & unsure;
    if (in_doubt == 0 && !shows_both(evidence.kept)) return {};
    if (shows_both(evidence.all())) {
      const Witness first = witness(no), second = witness(yes);
      return refuse(with_line(first, "one value") + " is written " + std::string(no_name) +
                        ", but " + with_line(second, "another") + " " + std::string(yes_name),
                    std::max(first.line, second.line));
    }
    const Witness value = witness(static_cast<Evidence>(in_doubt & -in_doubt));
    return refuse(shown(value, "a value") + " could be written " + std::string(no_name) + " or " +
                      std::string(yes_name) + ", and nothing in the file says which",
                  value.line);
  }

  [[nodiscard]] Status refuse(std::string message, uint64_t line) const {
    return fail(data_error(std::string(code), std::move(message), std::string(hint)).at({}, line));
  }
};

constexpr Choice kDecimalMark{
    .no = kDecimalPoint,
    .yes = kDecimalComma,
    .unsure = kUnsureComma | kUnsurePoint,
    .no_name = "with a decimal point",
    .yes_name = "with a decimal comma",
    .code = "ambiguous-number",
    .hint = R"(set decimal_mark = "." or decimal_mark = "," for this table)"};
constexpr Choice kDateOrder{
    .no = kMonthFirst,
    .yes = kDayFirst,
    .unsure = kUnsureDate,
    .no_name = "month first",
    .yes_name = "day first",
    .code = "ambiguous-date",
    .hint = R"(set date_format = "%d/%m/%Y" or date_format = "%m/%d/%Y" for this table)"};
constexpr Choice kEncoding{
    .no = kUtf8,
    .yes = kWindows1252,
    .unsure = 0,
    .no_name = "in UTF-8",
    .yes_name = "in another encoding",
    .code = "mixed-encoding",
    .hint = R"(save the file in one encoding, or set it: encoding = "windows-1252")"};

// 1.234 is the plain way to write a decimal. It is in doubt only where a comma might be the mark.
FileEvidence with_plain_decimals(FileEvidence evidence) {
  const bool commas_in_use = (evidence.all() & (kDecimalComma | kUnsureComma | kSemicolons)) != 0;
  if ((evidence.all() & kUnsurePoint) != 0 && !commas_in_use) evidence.dropped |= kDecimalPoint;
  return evidence;
}

}  // namespace

Conventions conventions_of(FileEvidence evidence, Conventions assumed) {
  return {kDecimalMark.decide(with_plain_decimals(evidence), assumed.decimal_comma),
          kDateOrder.decide(evidence, assumed.day_first)};
}

Evidence left_open(FileEvidence evidence) {
  return (kDecimalMark.answer(with_plain_decimals(evidence)) ? 0 : kDecimalMark.unsure) |
         (kDateOrder.answer(evidence) ? 0 : kDateOrder.unsure);
}

Status check_settled(FileEvidence evidence, const Witnesses& witness) {
  const Witnesses known = [&](Evidence bit) { return witness ? witness(bit) : Witness(); };
  TRY(kEncoding.check(evidence, known));
  TRY(kDecimalMark.check(with_plain_decimals(evidence), known));
  return kDateOrder.check(evidence, known);
}

Result<Conventions> settle(Evidence evidence, Conventions assumed, const Witnesses& witness) {
  TRY(check_settled({evidence}, witness));
  return conventions_of({evidence}, assumed);
}

}  // namespace varve::formats
