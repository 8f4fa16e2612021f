#include "publish/statistics.h"

#include <fmt/format.h>

#include <cmath>

#include "base/json.h"
#include "base/text.h"

namespace varve::publish {
namespace {

// Delta's own writers describe as many, and Varve's columns come last.
constexpr size_t kFirstColumns = 32, kLastColumns = 6;
constexpr size_t kLongestText = 64;

// Cuts a text to its first characters. To stay an upper bound, it must then end in a higher one.
std::optional<std::string> shortened(std::string text, bool is_upper) {
  if (text.size() <= kLongestText) return text;
  size_t size = kLongestText;
  while ((text[size] & 0xC0) == 0x80) --size;
  text.resize(size);
  if (!is_upper) return text;
  while (!text.empty() && static_cast<uint8_t>(text.back()) >= '~') text.pop_back();
  if (text.empty()) return {};
  ++text.back();
  return text;
}

// Returns nothing where a reader could not take the bound as it is meant.
std::optional<std::string> bound_json(Type type, const std::string& cell, bool is_upper) {
  const auto quoted = [](const std::string& text) { return json_text(text); };
  const auto dated = [&](Day day, const std::string& text) {
    const int year = to_date(day).year;
    return year >= 1 && year <= 9999 ? std::optional(quoted(text)) : std::nullopt;
  };
  if (type.width() == 0)
    return is_utf8(cell) ? shortened(cell, is_upper).transform(quoted) : std::nullopt;
  if (type.kind == Type::Date) return dated(cell_as<Day>(cell), cell_text(type, cell));
  if (type.kind != Type::Timestamp) return cell_text(type, cell);
  // The log has whole milliseconds.
  Instant time = cell_as<Instant>(cell) + (is_upper ? kMillisecond - 1 : 0);
  time -= (time % kMillisecond + kMillisecond) % kMillisecond;
  const std::string clock = format_time_of_day(time - start_of(day_of(time)));
  return dated(day_of(time), fmt::format("{}T{:.12}Z", format_day(day_of(time)), clock));
}

}  // namespace

Statistics::Statistics(std::span<const delta::ParquetColumn> columns) {
  for (size_t i = 0; i < columns.size(); ++i) {
    if (i < kFirstColumns || i + kLastColumns >= columns.size())
      columns_.push_back({.position = i, .column = columns[i], .has_order = true});
  }
}

void Statistics::add(std::span<const delta::Vector> batch) {
  rows_ += batch.front().size();
  for (Bounds& bounds : columns_) {
    const delta::Vector& cells = batch[bounds.position];
    const Type type = bounds.column.type;
    for (size_t row = 0; row < cells.size(); ++row) {
      if (cells.is_null(row)) {
        ++bounds.nulls;
        continue;
      }
      const std::string_view cell = cells.cell(row);
      if (type.kind == Type::Double) bounds.has_order &= std::isfinite(cell_as<double>(cell));
      if (!bounds.least || compare_cells(type, cell, *bounds.least) < 0) bounds.least = cell;
      if (!bounds.greatest || compare_cells(type, cell, *bounds.greatest) > 0)
        bounds.greatest = cell;
    }
  }
}

// It is put together as text, since a decimal may have more digits than a double holds.
std::string Statistics::json() const {
  std::vector<std::string> least, greatest, nulls;
  for (const Bounds& bounds : columns_) {
    const std::string name = json_text(bounds.column.name) + ":";
    nulls.push_back(name + fmt::to_string(bounds.nulls));
    if (bounds.column.type.kind == Type::Boolean || !bounds.least || !bounds.greatest) continue;
    const auto lower = bound_json(bounds.column.type, *bounds.least, false);
    const auto upper = bound_json(bounds.column.type, *bounds.greatest, true);
    // deltalake passes over a file that has bounds for some columns, but not for the one filtered.
    if (!bounds.has_order || !lower || !upper) return fmt::format(R"({{"numRecords":{}}})", rows_);
    least.push_back(name + *lower);
    greatest.push_back(name + *upper);
  }
  return fmt::format(
      R"({{"numRecords":{},"minValues":{{{}}},"maxValues":{{{}}},"nullCount":{{{}}}}})", rows_,
      join(least, ","), join(greatest, ","), join(nulls, ","));
}

}  // namespace varve::publish
