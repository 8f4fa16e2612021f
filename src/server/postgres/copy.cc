#include "server/postgres/copy.h"

namespace varve::server::postgres {
namespace {

void write_signature(Writer& out) { out.string("PGCOPY\n\xFF\r\n").int32(0).int32(0); }

void write_csv(Writer& out, std::string_view text, const CopyFormat& format) {
  const char special[] = {format.delimiter, format.quote, '\n', '\r'};
  // A line of only \. would end the data for one who reads it back.
  const bool quoted = text == format.null || text == "\\." ||
                      text.find_first_of(special, 0, sizeof special) != std::string_view::npos;
  if (quoted) out.byte(format.quote);
  for (const char c : text) {
    if (c == format.quote) out.byte(c);
    out.byte(c);
  }
  if (quoted) out.byte(format.quote);
}

void write_escaped(Writer& out, std::string_view text, char delimiter) {
  constexpr std::string_view kControls = "\b\f\n\r\t\v", kLetters = "bfnrtv";
  for (const char c : text) {
    const size_t control = kControls.find(c);
    const bool is_control = control != std::string_view::npos;
    if (is_control || c == '\\' || c == delimiter) out.byte('\\');
    out.byte(is_control ? kLetters[control] : c);
  }
}

void write_line(Writer& out, const CopyFormat& format, size_t columns, const auto& cell) {
  for (size_t i = 0; i < columns; ++i) {
    if (i > 0) out.byte(format.delimiter);
    const std::optional<std::string> text = cell(i);
    if (!text) {
      out.bytes(format.null);
    } else if (format.kind == CopyFormat::Csv) {
      write_csv(out, *text, format);
    } else {
      write_escaped(out, *text, format.delimiter);
    }
  }
  out.byte('\n');
}

}  // namespace

void start_copy(Writer& out, const Cursor& cursor, const CopyFormat& format) {
  const bool binary = format.kind == CopyFormat::Binary;
  const size_t columns = cursor.columns().size();
  {
    const auto message = out.message('H');
    out.byte(binary ? 1 : 0).int16(columns);
    for (size_t i = 0; i < columns; ++i) out.int16(binary);
  }
  if (binary || !format.header) return;
  const auto message = out.message('d');
  write_line(out, format, columns, [&](size_t i) { return cursor.columns()[i].name; });
}

void copy_row(Writer& out, const Cursor& cursor, const CopyFormat& format, bool first) {
  const auto message = out.message('d');
  if (format.kind != CopyFormat::Binary) {
    return write_line(out, format, cursor.columns().size(),
                      [&](size_t i) { return cursor.text(i); });
  }
  if (first) write_signature(out);
  cursor.write_cells(out, {{true}});
}

void end_copy(Writer& out, const CopyFormat& format, bool empty) {
  if (format.kind == CopyFormat::Binary) {
    const auto message = out.message('d');
    if (empty) write_signature(out);
    out.int16(-1);
  }
  out.empty_message('c');
}

}  // namespace varve::server::postgres
