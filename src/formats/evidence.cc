#include "formats/evidence.h"

#include "base/text.h"

namespace varve::formats {
namespace {

using Witnesses = std::function<Witness(Evidence bit)>;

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
  std::string_view no_name, yes_name, code, hint;

  [[nodiscard]] Error error(std::string message, uint64_t line) const {
    return data_error(std::string(code), std::move(message), std::string(hint)).at({}, line);
  }

  // Whether the file is written the `yes` way. `unsure` are the bits that need an answer.
  [[nodiscard]] Result<bool> decide(Evidence evidence, Evidence unsure, bool assumed,
                                    const Witnesses& witness) const {
    if ((evidence & no) != 0 && (evidence & yes) != 0) {
      const Witness first = witness(no), second = witness(yes);
      return fail(error(with_line(first, "one value") + " is written " + std::string(no_name) +
                            ", but " + with_line(second, "another") + " " + std::string(yes_name),
                        std::max(first.line, second.line)));
    }
    unsure &= evidence;
    if (unsure == 0) return assumed;
    if ((evidence & (no | yes)) != 0) return (evidence & yes) != 0;
    const Witness value = witness(static_cast<Evidence>(unsure & -unsure));
    return fail(error(shown(value, "a value") + " could be written " + std::string(no_name) +
                          " or " + std::string(yes_name) + ", and nothing in the file says which",
                      value.line));
  }
};

constexpr Choice kDecimalMark{
    kDecimalPoint,          kDecimalComma,
    "with a decimal point", "with a decimal comma",
    "ambiguous-number",     R"(set decimal_mark = "." or decimal_mark = "," for this table)"};
constexpr Choice kDateOrder{
    kMonthFirst,      kDayFirst,
    "month first",    "day first",
    "ambiguous-date", R"(set date_format = "%d/%m/%Y" or date_format = "%m/%d/%Y" for this table)"};
constexpr Choice kEncoding{
    kUtf8,
    kWindows1252,
    "in UTF-8",
    "in another encoding",
    "mixed-encoding",
    R"(save the file in one encoding, or set it: encoding = "windows-1252")"};

}  // namespace

Result<Conventions> settle(Evidence evidence, Conventions assumed, const Witnesses& witness) {
  TRY(kEncoding.decide(evidence, 0, false, witness));
  // 1.234 is the plain way to write a decimal. It is in doubt only where a comma might be the mark.
  const bool commas_in_use = (evidence & (kDecimalComma | kUnsureComma | kSemicolons)) != 0;
  if ((evidence & kUnsurePoint) != 0 && !commas_in_use) evidence |= kDecimalPoint;
  return Conventions{TRY(kDecimalMark.decide(evidence, kUnsureComma | kUnsurePoint,
                                             assumed.decimal_comma, witness)),
                     TRY(kDateOrder.decide(evidence, kUnsureDate, assumed.day_first, witness))};
}

}  // namespace varve::formats
