// Reads the parts of a delivery, and gives the verdict on each file as a whole.
#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "history/load/file_pass.h"
#include "history/load/plan.h"
#include "history/load/share.h"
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
  uint64_t erased = 0;
  uint64_t faults = 0;  // Bad values and records that were let by.
  formats::Conventions conventions;
  std::vector<LedgerEntry> entries;  // For the files that are new.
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

  // An error of kind Data refuses the delivery. Drafts get fingerprints if there is an index.
  Result<Reading> read(const Delivery& delivery, const Shape& shape, Parts parts,
                       const KeyIndex* index);

  // For Draft::file.
  uint32_t file_number(std::string_view file);
  [[nodiscard]] const std::deque<std::string>& file_names() const { return file_names_; }

  // Refuses a delivery for two records that may not both be there, naming the key and both places.
  Error clash(const Delivery& delivery, const Shape& shape, const Draft& a, const Draft& b,
              Error error);

 private:
  struct OpenFile;

  Result<OpenFile> open(const Part& part);
  Result<bool> read_part(const Part& part, const Delivery& delivery, const KeyIndex* index,
                         Reading& reading);
  Result<bool> judge(const Part& part, formats::RecordFile& file, FileRows& rows, Shape& shape);
  Status place(const Part& part, std::span<RecordFault> faults);
  uint64_t line_of(const Part& part, uint64_t record);

  const Grammar& grammar_;
  Unpacker& files_;
  Share* share_;  // Null unless this is one task of a split load.
  std::function<void(uint64_t)> progress_;
  std::deque<std::string> file_names_;
  std::map<std::string_view, uint32_t> file_numbers_;
};

}  // namespace varve::history
