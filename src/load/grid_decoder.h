// Many records to typed rows at once, through a formats::Grid. It gives the rows that Decoder
// would, and leaves to Decoder each record that is in any way out of the ordinary.
#pragma once

#include <memory>
#include <set>
#include <span>
#include <vector>

#include "formats/grid.h"
#include "load/decoder.h"

namespace varve::load {

class GridDecoder {
 public:
  // Returns null unless the file and the table's settings let records be read this way.
  static std::unique_ptr<GridDecoder> open(const ParseContext& parsing, formats::RecordFile& file,
                                           const FormerNames& former_names,
                                           formats::Conventions conventions);

  [[nodiscard]] size_t most_records() const { return grid_.most_rows(); }

  // The records must be a Chunk's. What follows is valid until the next call.
  void decode(std::span<const std::string_view> records);

  [[nodiscard]] bool is_decoded(size_t i) const { return grid_.is_regular[i] != 0; }
  [[nodiscard]] formats::Evidence evidence(size_t i) const { return grid_.evidence[i]; }
  [[nodiscard]] std::string_view row(size_t i) const { return rows_.at(i); }
  [[nodiscard]] std::string_view key(size_t i) const { return keys_.at(i); }
  [[nodiscard]] std::string_view rule_row(size_t i) const { return rule_rows_.at(i); }

 private:
  // Puts some of the grid's columns together as rows (base/row.h).
  class Rows {
   public:
    void add_column(const Column& column, const formats::GridCell* cells);
    void assemble(size_t count, size_t most_text);
    [[nodiscard]] std::string_view at(size_t i) const {
      return {bytes_.data() + starts_[i], bytes_.data() + starts_[i + 1]};
    }

   private:
    struct Source {
      const formats::GridCell* cells;
      uint32_t id_bytes;  // It is the column's id as a row spells it.
      uint16_t id_size;
      bool is_text;
    };
    std::vector<Source> sources_;
    Buffer<char> bytes_;
    Buffer<size_t> starts_;
  };

  GridDecoder(const ParseContext& parsing, std::unique_ptr<formats::GridSplitter> splitter,
              std::span<const Type> types, formats::Conventions conventions)
      : parsing_(parsing),
        splitter_(std::move(splitter)),
        parser_(parsing.options, conventions),
        grid_(types),
        erasure_rows_(parsing.erasures.size()) {}

  // Gives `rows` the file's columns that a rule or an erasure looks at. It returns false if one has
  // another type today, or is there under two names.
  bool look_at(std::span<const Column> columns, std::span<const Target> targets, Rows& rows);
  void leave_out_erased();

  const ParseContext& parsing_;
  std::unique_ptr<formats::GridSplitter> splitter_;
  formats::ValueParser parser_;
  formats::Grid grid_;
  std::set<uint32_t> parsed_;     // These are the file's columns that are stored or looked at.
  std::vector<uint32_t> needed_;  // A record is left to Decoder if one of these is NULL.
  Buffer<char> room_;             // It holds the cells that were parsed.
  Rows rows_, keys_, rule_rows_;
  std::vector<Rows> erasure_rows_;
};

}  // namespace varve::load
