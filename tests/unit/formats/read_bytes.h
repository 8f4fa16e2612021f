// Reads a file that is held in memory, all the way to text. For unit tests and fuzz targets.
#pragma once

#include <algorithm>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "base/parallel.h"
#include "base/text.h"
#include "formats/format.h"

namespace varve::formats {

class MemoryObject final : public store::ObjectReader {
 public:
  explicit MemoryObject(std::string bytes)
      : bytes_(std::move(bytes)), info_{.size = bytes_.size()} {}

  [[nodiscard]] const store::ObjectInfo& info() const override { return info_; }

  Status read(uint64_t offset, std::span<char> into) override {
    bytes_.copy(into.data(), into.size(), offset);
    return {};
  }

 private:
  std::string bytes_;
  store::ObjectInfo info_;
};

inline constexpr size_t kRowsWithLines = 100;  // Finding a line is slow.

struct Contents {
  // Each as "name=value|name=value" without its NULLs, or as "!code" if it is bad.
  std::vector<std::string> rows;
  std::vector<uint64_t> lines;
  Evidence evidence = 0;
  std::string checksum;
};

inline std::string row_text(const RecordFile& file, const Fields& fields) {
  std::vector<std::string> cells;
  for (const Field& field : fields.fields) {
    if (field.kind != Field::Null)
      cells.push_back(file.column_name(field.column) + "=" + std::string(field.text));
  }
  return join(cells, "|");
}

inline Result<Contents> read_object(std::unique_ptr<store::ObjectReader> object,
                                    std::string_view suffix, const ReadOptions& options,
                                    size_t threads) {
  const auto file = TRY(open_records(std::move(object), *file_type(suffix), options));
  Contents contents{.evidence = file->evidence()};
  std::mutex mutex;
  const auto work = [&](size_t) -> Status {
    const auto splitter = file->splitter();
    Chunk chunk;
    Fields fields;
    while (TRY(file->next(chunk)) == Next::Ready) {
      const std::scoped_lock lock(mutex);
      for (size_t i = 0; i < chunk.spans.size(); ++i) {
        const size_t index = chunk.first_record - 1 + i;
        contents.rows.resize(std::max(contents.rows.size(), index + 1));
        contents.lines.resize(std::min(contents.rows.size(), kRowsWithLines));
        const Status split = splitter->split(chunk.record(i), fields);
        contents.rows[index] = split ? row_text(*file, fields) : "!" + split.error().code;
        if (index < kRowsWithLines) contents.lines[index] = chunk.line_of(i);
        contents.evidence |= fields.evidence;
      }
    }
    return {};
  };
  TRY(parallel_io(threads, work, threads));
  contents.checksum = file->checksum();
  return contents;
}

inline Result<Contents> read_bytes(std::string bytes, std::string_view suffix,
                                   const ReadOptions& options = {}, size_t threads = 1) {
  return read_object(std::make_unique<MemoryObject>(std::move(bytes)), suffix, options, threads);
}

// The rows, or one text such as "cut-off at 3" if the file is refused.
inline std::vector<std::string> rows_of(std::string bytes, std::string_view suffix,
                                        const ReadOptions& options = {}) {
  const auto contents = read_bytes(std::move(bytes), suffix, options);
  if (contents) return contents->rows;
  return {contents.error().code + " at " + std::to_string(contents.error().line)};
}

}  // namespace varve::formats
