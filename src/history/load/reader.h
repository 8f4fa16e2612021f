// Reads the parts of a delivery, and gives the verdict on each file as a whole.
//
// A first reading takes two short cuts: it assumes the conventions of the file before, and it
// passes over the records that the index knows. Neither may change a verdict, so DeliveryReader
// reads again wherever one could have.
#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "history/load/file_pass.h"
#include "history/load/plan.h"
#include "history/load/share.h"
#include "history/load/survey.h"
#include "history/load/unpacker.h"

namespace varve::history {

// What a delivery says. Nothing of it counts until the load takes it.
struct Reading {
  Shape shape;  // With the columns that it adds.
  DraftArena arena;
  Buffer<const Draft*> drafts;  // The records that were parsed,
  uint64_t hits = 0;            // and how many were not, as the index knew them.
  std::optional<Bits> unseen;   // The index's other rows, if it was asked.
  uint64_t skipped = 0;
  uint64_t erased = 0;  // The records that erasures held back.
  uint64_t faults = 0;  // Bad values and records that were let by.
  std::vector<std::string> files_with_erased;
  formats::Conventions conventions;
  std::vector<LedgerEntry> entries;  // For the files that are new.
};

// What becomes of a reading that did not refuse its delivery.
enum class ReadOutcome {
  Stands,
  WrongConventions,  // The file settles others than were assumed, so it is read again.
  NeedsEveryRecord,  // The verdict needs a record that the index passed over.
};

class DeliveryReader {
 public:
  enum class Parts {
    New,      // Those that the history does not hold.
    All,      // Every part, every record.
    Changed,  // Every part, but only the records that the index does not know.
  };

  DeliveryReader(const Grammar& grammar, Unpacker& files, Share* share,
                 std::function<void(uint64_t bytes)> progress)
      : grammar_(grammar), files_(files), share_(share), progress_(std::move(progress)) {}

  // Judges a reading once it has all its parts. It is called again for each new reading.
  using Check = std::function<Result<ReadOutcome>(Reading&)>;

  // An error of kind Data refuses the delivery. Drafts get fingerprints if there is an index.
  Result<Reading> read(const Delivery& delivery, const Shape& shape, Parts parts,
                       const KeyIndex* index, const Check& check = nullptr);

  // For Draft::file.
  uint32_t file_number(std::string_view file);
  [[nodiscard]] const std::deque<std::string>& file_names() const { return file_names_; }

  // Refuses a delivery for two records that may not both be there, naming the key and both places.
  Error clash(const Delivery& delivery, const Shape& shape, const Draft& a, const Draft& b,
              Error error);

 private:
  Result<OpenFile> open(const Part& part);
  FileOpener opener(const Part& part);
  Result<ReadOutcome> read_part(const Part& part, const Delivery& delivery, const KeyIndex* index,
                                Reading& reading);
  Result<ReadOutcome> judge_spelling(const Part& part, FileRows& rows, Reading& reading);
  Result<ReadOutcome> judge_columns(const Part& part, const OpenFile& file, const FileRows& rows,
                                    Shape& shape);
  Status note_faults(const Part& part, Instant time, FileRows& rows, Reading& reading);

  const Grammar& grammar_;
  Unpacker& files_;
  Share* share_;  // Null unless this is one task of a split load.
  std::function<void(uint64_t)> progress_;
  std::deque<std::string> file_names_;
  std::map<std::string_view, uint32_t> file_numbers_;
};

}  // namespace varve::history
