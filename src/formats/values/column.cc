// ValueParser::parse_column. Numbers are read eight digits at a time within one register, so no
// branch depends on their length, and every processor runs the same code.
#include <bit>
#include <limits>

#include "base/time.h"
#include "formats/grid.h"
#include "formats/values/numbers.h"
#include "formats/values/parser.h"

namespace varve::formats {
namespace {

constexpr uint64_t kEachByte = 0x0101'0101'0101'0101;

constexpr auto kTens = [] {
  std::array<int64_t, Type::kMaxNarrowPrecision + 1> tens{};
  std::ranges::copy(std::span(kPowersOfTen).first(tens.size()), tens.begin());
  return tens;
}();

uint64_t word_at(const char* bytes) { return cell_as<uint64_t>({bytes, sizeof(uint64_t)}); }

// Returns how many digits a word starts with. A carry can spoil only the bytes after the first
// that is no digit.
unsigned leading_digits(uint64_t word) {
  const uint64_t values = word ^ kEachByte * '0';
  return std::countr_zero(((values + kEachByte * 0x76) | values) & kEachByte * 0x80) / 8;
}

int64_t value_of(uint64_t word, unsigned digits) {
  const unsigned half_shift = 32 - 4 * digits;  // One shift could not be by all 64 bits.
  word = (word & kEachByte * 0x0F) << half_shift << half_shift;
  word = (word * (10 << 8 | 1) >> 8) & 0x00FF'00FF'00FF'00FF;
  word = (word * (100 << 16 | 1) >> 16) & 0x0000'FFFF'0000'FFFF;
  return static_cast<int64_t>(word * (uint64_t{10'000} << 32 | 1) >> 32);
}

// A number of the form [-]digits[.digits], as nearly every number that a program writes is.
struct PaddedNumber {
  uint64_t digits = 0;  // It has neither the sign nor the point, and wraps past 19 digits.
  unsigned whole = 0, fraction = 0;
  bool negative = false;
  Evidence shows = 0;

  [[gnu::always_inline]] bool read(GridCell field) {
    negative = field.data[0] == '-';
    const char* const first = field.data + (negative ? 1 : 0);
    const unsigned size = field.size - (negative ? 1 : 0);
    whole = add_digits(first, size);
    if (whole == size || whole == 0) return whole != 0;
    fraction = add_digits(first + whole + 1, size - whole - 1);
    const bool is_unsure = (fraction == 3 ? whole : 4) <= (*first != '0' ? 3U : 0U);
    shows = is_unsure ? kUnsurePoint : kDecimalPoint;
    return first[whole] == '.' && fraction != 0 && whole + 1 + fraction == size;
  }

  [[gnu::always_inline]] unsigned add_digits(const char* at, unsigned most) {
    for (unsigned taken = 0;;) {
      const uint64_t word = word_at(at + taken);
      const unsigned count = std::min(leading_digits(word), most - taken);
      digits = digits * kTens[count] + value_of(word, count);
      taken += count;
      if (count < sizeof word) return taken;
    }
  }

  [[nodiscard]] int64_t value() const {
    return static_cast<int64_t>(negative ? 0 - digits : digits);
  }
};

template <class T>
bool store(const std::optional<T>& value, char* room) {
  if (value) std::memcpy(room, &*value, sizeof(T));
  return value.has_value();
}

}  // namespace

// `quick` reads the usual spellings of the type. It leaves any other to parse() by returning false.
template <class Quick>
void ValueParser::parse_each(Grid& grid, size_t column, char* room, const Quick& quick) {
  const Type type = grid.columns[column].type;
  const Field::Kind kind = grid.columns[column].kind;
  const auto width = static_cast<uint32_t>(type.width());
  const std::span<GridCell> cells = grid.cells(column);
  Evidence* const evidence = grid.evidence.data();
  const bool has_null_values = has_null_values_;
  for (size_t row = 0; row < cells.size(); ++row, room += width) {
    const GridCell field = cells[row];
    if (field.present == 0) continue;
    if (has_null_values && std::ranges::contains(options_.null_values, field.bytes())) {
      cells[row] = GridCell::null();
      continue;
    }
    if (width == 0) continue;
    cells[row] = {room, width, 1};
    if (field.size != 0 && quick(field, room, evidence[row])) [[likely]]
      continue;
    const Value value =
        parse(type, {field.bytes(), 0, kind}, evidence[row], grid.columns[column].spelling);
    if (value.state == Value::Good) {
      value.cell.copy(room, width);
    } else {
      cells[row] = GridCell::null();
      if (value.state == Value::Bad) grid.is_regular[row] = 0;
    }
  }
}

void ValueParser::parse_column(Grid& grid, size_t column, char* room) {
  const auto [type, spelling, kind, is_parsed] = grid.columns[column];
  if (is_parsed || (type.kind == Type::Text && !has_null_values_)) return;
  const bool is_plain = kind == Field::Plain;
  const Evidence forbidden = !is_plain && conventions_.decimal_comma ? ~Evidence{0} : 0;
  const Evidence noted = !is_plain && options_.decimal_mark.empty() ? ~Evidence{0} : 0;
  const auto each = [&](const auto& quick) { parse_each(grid, column, room, quick); };

  if (type.kind == Type::Double) {
    each([=](GridCell field, char* out, Evidence& evidence) {
      PaddedNumber number;
      if (!number.read(field) || (number.shows & forbidden) != 0) return false;
      // With few digits both operands are exact, so the quotient is rounded once, and rightly.
      const auto real =
          number.whole + number.fraction <= std::numeric_limits<double>::digits10
              ? static_cast<double>(number.value()) / static_cast<double>(kTens[number.fraction])
              : parse_double(field.bytes());
      if (real) evidence |= number.shows & noted;
      return store(real, out);
    });
  } else if (type.kind == Type::Bigint || (type.kind == Type::Decimal && type.width() == 8)) {
    const unsigned scale = type.scale;
    const unsigned most_whole =
        (type.kind == Type::Bigint ? Type::kMaxNarrowPrecision : type.precision) - scale;
    each([=](GridCell field, char* out, Evidence& evidence) {
      PaddedNumber number;
      if (!number.read(field) || (number.shows & forbidden) != 0) return false;
      if (number.fraction > scale || number.whole > most_whole) return false;
      evidence |= number.shows & noted;
      return store(std::optional(number.value() * kTens[scale - number.fraction]), out);
    });
  } else if (type.kind == Type::Date && options_.date_format.empty() && spelling == nullptr) {
    each([](GridCell field, char* out, Evidence&) { return store(parse_day(field.bytes()), out); });
  } else if (type.kind == Type::Boolean) {
    each([](GridCell field, char* out, Evidence&) {
      const uint64_t word = word_at(field.data) & ~(~uint64_t{0} << 8 * (field.size & 7));
      const bool is_true = word == word_at("true\0\0\0");
      *out = is_true ? 1 : 0;
      return word == word_at(field.size == 4 ? "true\0\0\0" : "false\0\0") && field.size <= 5;
    });
  } else {
    each([](GridCell, char*, Evidence&) { return false; });
  }
}

}  // namespace varve::formats
