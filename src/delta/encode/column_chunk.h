// One column of one row group, as Parquet's pages.
#pragma once

#include <optional>
#include <string>

#include "delta/encode/dictionary.h"
#include "delta/encode/thrift.h"
#include "delta/parquet.h"

namespace varve::delta {

// Returns the number that Parquet has for the type in which a column is stored.
int physical_type(Type type);

class ColumnChunk {
 public:
  // The chunks of one file share these, so that a wide table does not hold them for each column.
  struct Scratch {
    Buffer<char> cells, body, compressed;
    Buffer<std::string_view> texts;
  };

  ColumnChunk(ParquetColumn column, Codec codec, Scratch& scratch)
      : column_(std::move(column)), codec_(codec), scratch_(&scratch) {}

  // Adds at most Dictionary::kMostAdded rows. A group's first rows decide how it is encoded.
  void add(const Vector& vector, size_t first, size_t count);

  // Returns about how many bytes the group's pages take so far.
  [[nodiscard]] size_t bytes() const {
    return pages_.size() + values_.size() + dictionary_.page().size();
  }

  // Finishes the group's pages, and returns their bytes in two pieces.
  std::array<std::string_view, 2> finish();

  // Returns the size that the finished pages would have without compression.
  [[nodiscard]] int64_t plain_bytes() const { return group_.plain_bytes; }

  // Fills in the footer's ColumnMetaData for the finished pages, which start at `offset`.
  void describe(int64_t offset, ThriftStruct& metadata) const;

  // Makes ready for the next group.
  void reset();

 private:
  enum Encoding : uint8_t { Plain = 0, Runs = 3, Deltas = 5, SizesApart = 6, Indices = 8 };

  struct Group {
    int64_t rows = 0;
    int64_t nulls = 0;
    int64_t plain_bytes = 0;
    Encoding encoding = Plain;  // It is that of the page that is being filled.
    bool has_dictionary = false;
    bool has_bounds = false;
    bool is_compressed = true;
    std::optional<std::string> least, greatest;
  };

  // A batch's values that are not NULL. Only one of the two is in use.
  struct Values {
    std::string_view cells;
    std::span<const std::string_view> texts;
    size_t count;
  };

  Values take_levels(const Vector& vector, size_t first, size_t count);
  void choose_encoding(const Values& sample);
  [[nodiscard]] bool repays_compression(std::span<const std::string_view> sample) const;
  void add_indices(const Values& values);
  void add_plain(const Values& values);
  void widen_bounds(const Values& values);
  void widen_bounds(std::string_view cell);
  void end_page();
  void append_page(std::string_view body, size_t count, bool is_dictionary, Buffer<char>& out);

  ParquetColumn column_;
  Codec codec_;
  Scratch* scratch_;
  Group group_;
  Dictionary dictionary_;
  Buffer<char> dictionary_page_, pages_;

  // These hold the page that is being filled.
  Buffer<uint8_t> present_;
  Buffer<uint16_t> indices_;
  Buffer<int32_t> sizes_;
  Buffer<char> values_;
};

}  // namespace varve::delta
