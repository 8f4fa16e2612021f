// What a worker is asked, and what it answers besides rows.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "duck/packing.h"
#include "duck/referenced_columns.h"
#include "worker/allow_list.h"
#include "worker/shared_rows.h"

namespace varve::worker {

// Names that have no catalog are found in this one.
inline constexpr const char* kFirstCatalog = "varve__0";

struct View {
  duck::TableName name;
  std::string sql;
  std::string title;         // An error calls the view this.
  bool names_views = false;  // It may read those that come before it.
};

// Only rows in which a column has one of these values matter to a statement.
struct Lookup {
  int64_t table;  // It is the id of one of the job's tables.
  std::string column;
  std::vector<std::string> values;
};

struct Job {
  enum Goal : uint8_t { Run, Describe, InferParameters };

  Goal goal = Run;
  std::string sql;
  std::vector<std::optional<std::string>> values;  // They stand for the placeholders.
  std::string time_zone;
  std::vector<View> views;
  std::vector<Lookup> lookups;

  // The views read these. They travel in frames of their own, once for each worker.
  std::vector<std::shared_ptr<const SharedRows>> tables;

  [[nodiscard]] std::string pack() const;
  static Job unpack(std::string_view bytes);
};

// What a statement's parse tree tells. It depends on nothing but the statement.
struct Analysis {
  // It fails unless the statement is one query that is open to users.
  Status allowed;
  std::vector<NamedTable> tables;  // It leaves out those that a WITH clause defines.
  duck::ReferencedColumns referenced;

  static Analysis of(const duck::Connection& connection, std::string_view sql);

  [[nodiscard]] std::string pack() const;
  static Analysis unpack(duck::Unpacker& in);
};

void pack_error(const Error& error, duck::Packer& out);
Error unpack_error(duck::Unpacker& in);

// Creates the view, and the schema that it is in. An error's place is in the view's SQL.
Status define_view(const duck::Connection& connection, const View& view);

// Takes an error in a view's SQL, which can name tables and columns that are hidden from a user.
Error as_told_to_user(std::string_view view, Error error);

}  // namespace varve::worker
