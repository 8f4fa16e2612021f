// The reader of each format. open_records() chooses among them.
#pragma once

#include <memory>

#include "formats/records.h"
#include "formats/text_source.h"

namespace varve::formats {

using OpenedFile = Result<std::unique_ptr<RecordFile>>;

OpenedFile open_csv(std::unique_ptr<TextSource> source, char usual_delimiter,
                    const ReadOptions& options);
OpenedFile open_json(std::unique_ptr<TextSource> source, const ReadOptions& options);
OpenedFile open_json_lines(std::unique_ptr<TextSource> source);
OpenedFile open_parquet(std::unique_ptr<store::ObjectReader> object, Compression compression);

}  // namespace varve::formats
