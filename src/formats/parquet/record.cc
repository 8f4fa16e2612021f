#include "formats/parquet/record.h"

#include <fmt/compile.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "base/row.h"
#include "base/text.h"
#include "base/time.h"
#include "formats/text/encoding.h"

namespace varve::formats {
namespace {

char* write_unsigned(std::string_view cell, char* out) {
  uint64_t value = 0;
  cell.copy(reinterpret_cast<char*>(&value), sizeof value);
  return fmt::format_to(out, FMT_COMPILE("{}"), value);
}

// Writes the fewest digits that read back the same. A whole number is written as 1.0, as CSV and
// JSON writers do.
char* write_real(std::string_view cell, char* out) {
  char* const end = cell.size() == sizeof(float)
                        ? fmt::format_to(out, FMT_COMPILE("{}"), cell_as<float>(cell))
                        : fmt::format_to(out, FMT_COMPILE("{}"), cell_as<double>(cell));
  const std::string_view text(out, end);
  if (text.ends_with("nan")) return std::ranges::copy(std::string_view("NaN"), out).out;
  if (text.ends_with("inf")) return std::ranges::copy(std::string_view("Infinity"), end - 3).out;
  return text.contains('.') || text.contains('e')
             ? end
             : std::ranges::copy(std::string_view(".0"), end).out;
}

char* write_decimal(Int128 value, int scale, char* out) {
  if (value < 0) *out++ = '-';
  const auto size = value < 0 ? -static_cast<unsigned __int128>(value) : value;
  char* end = size >> 64 == 0 ? fmt::format_to(out, FMT_COMPILE("{}"), static_cast<uint64_t>(size))
                              : fmt::format_to(out, FMT_COMPILE("{}"), size);
  if (scale == 0) return end;
  if (const ptrdiff_t zeros = scale + 1 - (end - out); zeros > 0) {
    std::copy_backward(out, end, end + zeros);
    std::fill_n(out, zeros, '0');
    end += zeros;
  }
  std::copy_backward(end - scale, end, end + 1);
  end[-scale] = '.';
  return end + 1;
}

char* write_digits(int64_t value, int count, char* out) {
  for (int i = count; i-- > 0; value /= 10) out[i] = static_cast<char>('0' + value % 10);
  return out + count;
}

// A year outside 1 to 9999 is written with its sign and all its digits, which no date column takes.
char* write_date(int64_t day, char* out) {
  if (day < kFirstDay || day > kLastDay) [[unlikely]] {
    constexpr int64_t kCycleYears = 400, kCycleDays = 146'097;  // The calendar repeats after this.
    const Date date = to_date(static_cast<Day>(day % kCycleDays));
    const int64_t year = date.year + day / kCycleDays * kCycleYears;
    return fmt::format_to(out, FMT_COMPILE("{}{:04}-{:02}-{:02}"), year < 0 ? "-" : "",
                          std::abs(year), date.month, date.day);
  }
  const Date date = to_date(static_cast<Day>(day));
  out[4] = out[7] = '-';
  write_digits(date.year, 4, out);
  write_digits(date.month, 2, out + 5);
  return write_digits(date.day, 2, out + 8);
}

char* write_time(CellType type, int64_t ticks, char* out) {
  int64_t per_second = 1;
  for (int i = 0; i < type.scale; ++i) per_second *= 10;
  const int64_t per_day = per_second * (kDay / kSecond);
  // A time of day can be 24:00:00, as PostgreSQL and DuckDB write the day's end.
  const bool ends_day = type.kind == CellType::Time && ticks == per_day;
  const int64_t rest = ends_day ? ticks : (ticks % per_day + per_day) % per_day;
  if (type.kind == CellType::Timestamp) {
    out = write_date(ticks / per_day - (ticks % per_day < 0 ? 1 : 0), out);
    *out++ = 'T';
  }
  const int64_t seconds = rest / per_second;
  out[2] = out[5] = ':';
  write_digits(seconds / 3600, 2, out);
  write_digits(seconds / 60 % 60, 2, out + 3);
  out = write_digits(seconds % 60, 2, out + 6);
  if (rest % per_second != 0) {
    *out++ = '.';
    out = write_digits(rest % per_second, type.scale, out);
    // A time is spelled the same in every unit.
    while (std::string_view(out - 3, 3) == "000") out -= 3;
  }
  if (type.utc) *out++ = 'Z';
  return out;
}

char* write_hex(char byte, char* out) {
  return fmt::format_to(out, FMT_COMPILE("{:02x}"), static_cast<uint8_t>(byte));
}

char* write_uuid(std::string_view cell, char* out) {
  for (size_t i = 0; i < cell.size(); ++i) {
    if (i == 4 || i == 6 || i == 8 || i == 10) *out++ = '-';
    out = write_hex(cell[i], out);
  }
  return out;
}

class ParquetSplitter final : public Splitter {
 public:
  explicit ParquetSplitter(std::vector<CellType> types)
      : types_(std::move(types)),
        scalars_(types_.size() * kLongestScalar),
        binaries_(types_.size()) {}

  Status split(std::string_view record, Fields& out) override {
    out.fields.resize(types_.size());
    out.evidence = 0;
    out.missing = 0;
    const char* at = record.data();
    char* room = scalars_.data();
    bool valid = true;
    for (uint32_t column = 0; column < types_.size(); ++column) {
      const auto prefix = static_cast<uint8_t>(*at++);
      Field& field = out.fields[column] = {{}, column, Field::Null};
      if (prefix == 0) continue;
      const size_t size =
          prefix == kLongCell ? cell_as<uint32_t>({std::exchange(at, at + 4), 4}) : prefix - 1;
      const std::string_view cell(std::exchange(at, at + size), size);
      if (types_[column].kind < CellType::Text) {
        char* const text = std::exchange(room, write_scalar(types_[column], cell, room));
        field = {{text, room}, column, Field::Plain};
      } else {
        valid = take_text(cell, field) && valid;
      }
    }
    if (valid) return {};
    return fail(data_error("bad-encoding", "a string is not valid UTF-8",
                           "write the column as binary, or mend the text"));
  }

 private:
  bool take_text(std::string_view cell, Field& field) {
    const CellType type = types_[field.column];
    if (type.kind == CellType::Binary) {
      binaries_[field.column].clear();
      append_cell_text(type, cell, binaries_[field.column]);
      cell = binaries_[field.column];
    }
    if (!is_ascii(cell) && !is_utf8(cell)) return false;
    field.text = cell;
    field.kind = type.kind == CellType::Json      ? Field::Nested
                 : type.kind == CellType::Printed ? Field::Plain
                                                  : Field::Text;
    return true;
  }

  std::vector<CellType> types_;
  Buffer<char> scalars_;
  std::vector<std::string> binaries_;
};

}  // namespace

char* write_scalar(CellType type, std::string_view cell, char* out) {
  switch (type.kind) {
    case CellType::Boolean:
      return std::ranges::copy(std::string_view(cell[0] != 0 ? "true" : "false"), out).out;
    case CellType::Unsigned:
      return write_unsigned(cell, out);
    case CellType::Real:
      return write_real(cell, out);
    case CellType::Date:
      return write_date(static_cast<int64_t>(integer_of(cell)), out);
    case CellType::Time:
    case CellType::Timestamp:
      return write_time(type, static_cast<int64_t>(integer_of(cell)), out);
    case CellType::Uuid:
      return write_uuid(cell, out);
    default:
      return write_decimal(integer_of(cell), type.scale, out);
  }
}

void append_cell_text(CellType type, std::string_view cell, std::string& out) {
  std::array<char, kLongestScalar> text{};
  if (type.kind < CellType::Text) {
    out.append(text.data(), write_scalar(type, cell, text.data()));
  } else if (type.kind == CellType::Binary && !is_utf8(cell)) {
    out += "\\x";
    for (const char byte : cell) out.append(text.data(), write_hex(byte, text.data()));
  } else {
    out += cell;
  }
}

std::unique_ptr<Splitter> make_parquet_splitter(std::vector<CellType> types) {
  return std::make_unique<ParquetSplitter>(std::move(types));
}

}  // namespace varve::formats
