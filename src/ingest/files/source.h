// The files of an S3 or LOCAL dataset: which there are, and the records of each line.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ingest/files/manifest.h"
#include "ingest/files/parser.h"
#include "ingest/speller.h"

namespace varve::ingest {

// The files of one manifest line, open.
struct OpenLine {
  std::unique_ptr<Parser> parser;
  std::vector<std::string> urls;   // By Record::file.
  std::string stamps;              // Changes whenever any of their bytes may have.
  formats::Evidence dialects = 0;  // What their delimiters show of how they spell numbers.

  // If the line is one file whose records land as they are: its key and its format.
  std::string key;
  std::optional<formats::FileType> plain;
};

// Safe to use from several threads.
class FileSource {
 public:
  static Result<FileSource> open(const ConnectorContext& context);

  [[nodiscard]] ReaderType reader() const { return layout_.reader; }
  [[nodiscard]] bool is_local() const { return !directory_.empty(); }

  // Holds the manifest against the ledger: new lines are added, and a task whose line is gone is
  // dropped.
  [[nodiscard]] Result<Plan> plan(const tasks::Tasks& known) const;

  [[nodiscard]] Result<OpenLine> open_line(std::string_view line) const;

  // For the records of a line that is open. The source and the stop must outlive it.
  [[nodiscard]] std::shared_ptr<Speller> speller(const std::string& line, const OpenLine& open,
                                                 const tasks::Stop& stop) const;

  [[nodiscard]] const history::SourceRules& rules() const { return *rules_; }
  [[nodiscard]] const Dataset& dataset() const { return *dataset_; }
  [[nodiscard]] std::string url(std::string_view key) const { return store_->url(key); }

 private:
  [[nodiscard]] Result<std::unique_ptr<store::ObjectReader>> open_file(
      const std::string& key) const;

  const Dataset* dataset_ = nullptr;
  std::shared_ptr<const history::SourceRules> rules_;
  Layout layout_;
  Manifest manifest_;
  std::shared_ptr<store::ObjectStore> store_;
  std::string directory_;        // With its last slash. Empty for S3.
  bool is_transformed_ = false;  // A handler or a mapper makes the rows out of the records.
};

// Runs each line's parser, and checkpoints as it goes.
std::unique_ptr<Connector> file_connector(FileSource source, const Dataset& dataset);

}  // namespace varve::ingest
