// Cuts text into records at line ends, on every core: CSV and JSON Lines.
//
// Where a block's first record starts depends on all that came before, but nearly always it is just
// past the first line end. So each thread scans its block on that guess, and only then waits for
// its turn: to check the guess, take the unfinished record of the block before, and leave its own.
#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "base/parallel.h"
#include "formats/records.h"
#include "formats/text/scanner.h"
#include "formats/text/source.h"

namespace varve::formats {

// Returns true if a record has no value: nothing but spaces, delimiters and empty quoted fields.
bool is_blank(std::string_view record, Syntax syntax);

class LineReader {
 public:
  struct Rules {
    Syntax syntax;
    uint64_t first_line = 1;  // It is the line that the source's first byte is on.
    std::string header;       // A record equal to this is left out, as when files were joined.
    char closer = '\0';  // If it is set, a last line that has no line end must end in this byte.
    bool takes_null = false;  // A last line of `null` is whole too.
    size_t footer_rows = 0;   // The caller leaves out so many records at the end.
    bool keeps_quoted_empty = false;
  };

  LineReader(std::unique_ptr<TextSource> source, Rules rules);

  // It has the contract of RecordFile::next.
  Result<Next> next(Chunk& chunk);

  // It has the contract of RecordFile::keep_to.
  Result<Cut> keep_to(Piece piece);

  [[nodiscard]] const TextSource& source() const { return *source_; }

 private:
  // A block's records from `begin` on. Offsets are into the chunk's bytes.
  struct Scan {
    size_t begin = 0;
    size_t rest = 0;  // The unfinished record starts here.
    uint64_t lines = 0;
    ScanState state;
  };

  [[nodiscard]] bool is_data(std::string_view record) const;
  [[nodiscard]] Scan scan(Chunk& chunk, size_t begin) const;
  Status join(Chunk& chunk, Scan guess);
  void put_carry_first(Chunk& chunk, size_t end) const;
  bool take_as_footer(Chunk& chunk);
  Status finish(Chunk& chunk);

  std::unique_ptr<TextSource> source_;
  Rules rules_;

  Turns turns_;  // Only the thread whose block has its turn may use the members below.
  std::atomic<bool> failed_ = false;
  Buffer<char> carry_;  // It holds the unfinished record of the previous block.
  ScanState state_;     // It is the scanner's state at the end of `carry_`.
  uint64_t carry_line_;
  uint64_t line_;
  uint64_t next_record_ = 1;
};

}  // namespace varve::formats
