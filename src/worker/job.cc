#include "worker/job.h"

#include <fmt/format.h>

#include "duck/errors.h"
#include "duck/parse.h"
#include "duck/sql.h"

namespace varve::worker {
namespace {

using duck::Packer;
using duck::Unpacker;

void pack_name(const duck::TableName& name, Packer& out) {
  for (const std::string* part : {&name.catalog, &name.schema, &name.table}) out.text(*part);
}

duck::TableName unpack_name(Unpacker& in) { return {in.text(), in.text(), in.text()}; }

}  // namespace

std::string Job::pack() const {
  Packer out;
  out.number(goal);
  out.text(sql);
  out.list(values, [&](const std::optional<std::string>& value) {
    out.number(value ? 1 : 0);
    if (value) out.text(*value);
  });
  out.text(time_zone);
  out.list(views, [&](const View& view) {
    pack_name(view.name, out);
    out.text(view.sql);
    out.text(view.title);
    out.number(view.names_views ? 1 : 0);
  });
  out.list(lookups, [&](const Lookup& lookup) {
    out.number(lookup.table);
    out.text(lookup.column);
    out.texts(lookup.values);
  });
  return std::move(out.bytes);
}

Job Job::unpack(std::string_view bytes) {
  Unpacker in(bytes);
  return {
      static_cast<Goal>(in.number()),
      in.text(),
      in.list([&] { return in.number() != 0 ? std::optional(in.text()) : std::nullopt; }),
      in.text(),
      in.list([&] { return View{unpack_name(in), in.text(), in.text(), in.number() != 0}; }),
      in.list([&] { return Lookup{static_cast<int64_t>(in.number()), in.text(), in.texts()}; })};
}

Analysis Analysis::of(const duck::Connection& connection, std::string_view sql) {
  Analysis analysis;
  const Result<Json> tree = duck::parse_query(connection, sql);
  tree ? analysis.referenced.add(*tree) : analysis.referenced.add_unknown();
  analysis.allowed = tree.and_then(std::bind_front(check_allowed, sql)).transform([&](auto tables) {
    analysis.tables = std::move(tables);
  });
  if (!tree && tree.error().code == "not-a-query") {
    analysis.allowed = fail(not_allowed("this statement is not open to users",
                                        "send one SELECT, or one INSERT, UPDATE or DELETE on a "
                                        "`changes` table; a PIVOT needs its IN list"));
  }
  return analysis;
}

std::string Analysis::pack() const {
  Packer out;
  out.number(allowed ? 1 : 0);
  if (!allowed) pack_error(allowed.error(), out);
  out.list(tables, [&](const NamedTable& table) {
    pack_name(table.name, out);
    out.number(table.place.line);
    out.number(table.place.column);
  });
  referenced.pack(out);
  return std::move(out.bytes);
}

Analysis Analysis::unpack(Unpacker& in) {
  const auto number = [&] { return static_cast<uint32_t>(in.number()); };
  return {in.number() != 0 ? Status() : fail(unpack_error(in)),
          in.list([&] { return NamedTable{unpack_name(in), {number(), number()}}; }),
          duck::ReferencedColumns::unpack(in)};
}

void pack_error(const Error& error, Packer& out) {
  out.number(error.kind == ErrorKind::Usage ? 1 : 0);
  for (const std::string* part : {&error.code, &error.message, &error.hint}) out.text(*part);
  out.number(error.line);
  out.text(error.sqlstate);
  out.number(error.column);
}

Error unpack_error(Unpacker& in) {
  return {.kind = in.number() != 0 ? ErrorKind::Usage : ErrorKind::Storage,
          .code = in.text(),
          .message = in.text(),
          .hint = in.text(),
          .line = in.number(),
          .sqlstate = in.text(),
          .column = in.number()};
}

Status define_view(const duck::Connection& connection, const View& view) {
  return connection
      .execute(fmt::format("CREATE SCHEMA IF NOT EXISTS {}.{}; CREATE OR REPLACE VIEW {} AS\n{}",
                           view.name.catalog, duck::identifier(view.name.schema), view.name.sql(),
                           view.sql))
      .transform_error(duck::on_line_before);
}

Error as_told_to_user(std::string_view view, Error error) {
  constexpr std::string_view kTelling[] = {"bad-query", "bad-temporal-clause", "unknown-table"};
  if (!std::ranges::contains(kTelling, error.code)) return error;
  error.message = fmt::format("the view {} is broken, or reads what you may not see", view);
  error.hint =
      "its owner can see what is wrong with `varve check`, and your grants with `varve grants`";
  error.line = error.column = 0;
  return error;
}

}  // namespace varve::worker
