// Which rows go in which file of a published table, and which files a refresh must write.
//
// The rows are put in one order, and a file holds a *piece*: those between two positions. Its tag
// has its last position and a digest of its rows. A refresh writes the pieces whose digest no
// longer matches, so it needs no other state, and it mends whatever else has changed the table.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "query/resolve.h"
#include "table/id_set.h"
#include "table/rows.h"

namespace varve::publish {

// Rows with no end come first. The others follow by the load that settled them, so that what a day
// ends goes after all that was written before.
struct Position {
  int64_t tier = 0;
  Instant settled = 0;
  int64_t id = 0;

  auto operator<=>(const Position&) const = default;
};

struct Piece {
  Position last;
  uint64_t rows = 0;
  uint64_t digest = 0;

  // Writes the piece into a file's tags.
  void tag(delta::DataFile& file) const;
};

// The rows of one view of a table.
struct Source {
  const table::Table& table;
  query::View view;
  uint64_t seed = 0;      // It changes with all else that a file's bytes depend on.
  bool is_whole = false;  // Every refresh writes all the rows, in few files.

  [[nodiscard]] Position position_of(const table::StoredRow& row) const;

  // Calls `take` with the rows. If `ids` is given, it gets the rows of those ids, with their
  // values.
  Status scan(const std::function<Status(const table::StoredRow&)>& take,
              const table::IdSet* ids = nullptr) const;
};

struct Cutting {
  std::vector<delta::DataFile> kept;
  std::vector<Piece> pieces;    // These are to be written, and are in order.
  std::vector<Position> first;  // Each of those begins here.
  table::IdSet ids;             // These have a row in them.

  // Returns the number of the piece that is to hold a row, if any is.
  [[nodiscard]] std::optional<size_t> piece_at(Position position) const;
  [[nodiscard]] uint64_t rows() const;
};

// Holds the table's rows against the files that a place has.
Result<Cutting> cut(const Source& source, std::span<const delta::DataFile> files);

// Tells whether a file has the tag of a piece.
bool is_piece(const delta::DataFile& file);

}  // namespace varve::publish
