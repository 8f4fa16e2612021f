#include "onboard/edges.h"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>
#include <set>

namespace varve::onboard {
namespace {

// A table, and the rows of it that are data.
struct Body {
  const TextTable& table;
  size_t end;

  [[nodiscard]] size_t footer() const { return table.rows.size() - end; }
  [[nodiscard]] std::span<const TextRow> rows() const { return std::span(table.rows).first(end); }
};

std::vector<Body> bodies_of(std::span<const TextTable> tables) {
  std::vector<Body> bodies;
  for (const TextTable& table : tables) {
    if (table.has_header && !table.rows.empty())
      bodies.push_back({table, table.rows.size() - table.count_footer()});
  }
  return bodies;
}

bool matches(const RowPattern& pattern, const TextTable& table, const TextRow& row) {
  return std::ranges::all_of(pattern, [&](const auto& wanted) {
    const auto column = std::ranges::find(table.names, wanted.first, fold_name);
    return column == table.names.end() ? wanted.second.empty()
                                       : row.cells[column - table.names.begin()] == wanted.second;
  });
}

// Returns the row's words, if they are wanted, and its gaps. Its figures differ from day to day.
RowPattern pattern_of(const TextTable& table, const TextRow& row, bool with_words) {
  RowPattern pattern;
  for (const auto& [name, cell] : std::views::zip(table.names, row.cells)) {
    if (cell.empty() || (with_words && !is_figure(cell))) pattern[fold_name(name)] = cell;
  }
  return pattern;
}

// Skips the rows that are like `row`. It does nothing if a row of data is like it too.
void skip(RowPattern pattern, const TextRow& row, std::string_view what,
          std::span<const Body> bodies, Layout& layout) {
  // A column that a file lacks, or that data leaves empty too, says nothing of the row.
  std::erase_if(pattern, [&](const auto& cell) {
    return std::ranges::any_of(bodies, [&](const Body& body) {
      const auto is_so = [&](const TextRow& other) {
        return cell.second.empty() && matches({cell}, body.table, other);
      };
      return !std::ranges::contains(body.table.names, cell.first, fold_name) ||
             std::ranges::any_of(body.rows().subspan(1), is_so);
    });
  });
  const bool takes_data = std::ranges::any_of(bodies, [&](const Body& body) {
    return std::ranges::any_of(body.rows().subspan(1), [&](const TextRow& other) {
      return matches(pattern, body.table, other);
    });
  });
  if (pattern.empty() || takes_data || std::ranges::contains(layout.skipped, pattern)) return;
  layout.skipped.push_back(std::move(pattern));
  layout.skipped_reasons.push_back(fmt::format("{}, such as {}", what, row.shown()));
}

// Skips a last row that says what it is, if every file has the same. Unlike `footer_rows`, that
// takes no row from a file that comes without it.
bool skip_labelled_ends(std::span<const Body> bodies, Layout& layout) {
  const TextRow& last = bodies.front().table.rows.back();
  if (!last.is_called_total() && !last.is_called_trailer()) return false;
  const RowPattern pattern = pattern_of(bodies.front().table, last, true);
  const auto ends_so = [&](const Body& body) {
    return body.footer() == 1 && matches(pattern, body.table, body.table.rows.back());
  };
  // A word with a count in it is another word each day.
  const auto has_digits = [](const auto& cell) {
    return std::ranges::any_of(cell.second, is_digit);
  };
  if (!std::ranges::all_of(bodies, ends_so) || std::ranges::any_of(pattern, has_digits))
    return false;
  skip(pattern, last, last.is_called_total() ? "a total" : "a trailer", bodies, layout);
  return !layout.skipped.empty();
}

void skip_subtotals(std::span<const Body> bodies, Layout& layout) {
  for (const Body& body : bodies) {
    for (const TextRow& row : body.rows() | std::views::filter(&TextRow::is_called_subtotal)) {
      const size_t column =
          std::ranges::find_if_not(row.cells, &std::string::empty) - row.cells.begin();
      const RowPattern pattern = {{fold_name(body.table.names[column]), row.cells[column]}};
      if (std::ranges::contains(layout.skipped, pattern)) continue;
      layout.skipped.push_back(pattern);
      layout.skipped_reasons.push_back("a subtotal, such as " + row.shown());
    }
  }
}

// The rows that every file ends in are left to `footer_rows`, and any others to `skip_rows`.
void find_footers(std::span<const Body> bodies, Layout& layout) {
  if (skip_labelled_ends(bodies, layout)) return;
  const size_t least = layout.options.footer_rows =
      std::ranges::min(bodies | std::views::transform(&Body::footer));
  if (least > 0) {
    std::vector<std::string> shown;
    for (const TextRow& row :
         std::span(bodies.front().table.rows).last(least) | std::views::take(3))
      shown.push_back(row.shown());
    // A lone code in a row of the right width may well be an entity with no other values.
    const TextRow& last = bodies.front().table.rows.back();
    const bool may_be_data = !last.is_bad && !last.is_short && !last.shown().contains(' ');
    layout.settings.push_back(
        {fmt::format("Each file that was looked at ends in {} unlike its data, such as {}. So many "
                     "rows are left out of every file, whatever they hold.",
                     counted(least, "row"), join(shown, " and ")),
         fmt::format("footer_rows = {}", least), may_be_data ? Setting::Warning : Setting::Notice});
  }
  // One file that ends oddly has more likely been cut off.
  const bool is_usual = 2 * std::ranges::count_if(bodies, &Body::footer) > std::ssize(bodies);
  for (const Body& body : bodies) {
    for (const TextRow& row : std::span(body.table.rows).subspan(body.end, body.footer() - least)) {
      const auto is_skipped = [&](const RowPattern& pattern) {
        return matches(pattern, body.table, row);
      };
      const bool is_total = body.table.is_total(row, 0, body.end);
      if (std::ranges::none_of(layout.skipped, is_skipped) && (is_total || is_usual))
        skip(pattern_of(body.table, row, is_total), row, is_total ? "a total" : "notes at the end",
             bodies, layout);
    }
  }
}

void find_first_row(std::span<const Body> bodies, Layout& layout) {
  const TextTable& table = bodies.front().table;
  const RowPattern pattern = pattern_of(table, table.rows.front(), true);
  const auto all_start_with = [&](auto judge) {
    return std::ranges::all_of(bodies, [&](const Body& body) {
      const TextRow& first = body.table.rows.front();
      return body.end > 1 && (body.table.*judge)(first, 1, body.end) &&
             matches(pattern, body.table, first);
    });
  };
  if (all_start_with(&TextTable::is_total))
    skip(pattern, table.rows.front(), "a total", bodies, layout);
  if (all_start_with(&TextTable::is_units))
    skip(pattern, table.rows.front(), "a row of units", bodies, layout);
}

}  // namespace

bool is_headerless(std::span<const TextTable> tables, Layout& layout) {
  using enum TextTable::Header;
  std::vector<TextTable::Header> verdicts;
  for (const Body& body : bodies_of(tables)) verdicts.push_back(body.table.judge_header(body.end));
  if (verdicts.empty() || 2 * std::ranges::count(verdicts, Names) >= std::ssize(verdicts))
    return false;
  if (std::ranges::contains(verdicts, Data)) return true;
  // A row of data moves: what is first on one day stands lower on another.
  for (const TextTable& table : tables) {
    const auto has_it = [&](const TextTable& other) {
      return std::ranges::contains(other.rows, table.names, &TextRow::cells);
    };
    if (std::ranges::any_of(tables, has_it)) return true;
  }
  const std::vector<std::string>& names = tables.front().names;
  layout.settings.push_back(
      {"The first row is taken for the header, though nothing tells it from the rows below: " +
           quoted_list(names) + ". If it is data, name the columns here instead.",
       "# header = [...]"});
  return false;
}

void find_edges(std::span<const TextTable> tables, Layout& layout) {
  const std::vector<Body> bodies = bodies_of(tables);
  if (bodies.empty()) return;
  find_footers(bodies, layout);
  find_first_row(bodies, layout);
  skip_subtotals(bodies, layout);
}

}  // namespace varve::onboard
