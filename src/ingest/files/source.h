// The files of an S3 or LOCAL dataset: which there are, and the records of each line.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ingest/files/manifest.h"
#include "ingest/files/parser.h"
#include "ingest/speller.h"

namespace varve::ingest {

// The open files of one manifest line.
struct OpenLine {
  std::unique_ptr<Parser> parser;
  std::vector<std::string> urls;  // Record::file is an index into this.
  std::string stamps;             // It changes whenever the bytes of any of the files may have.
  // It is what the files' delimiters show of how they spell numbers.
  formats::Evidence dialects = 0;

  // These are set if the line is one file whose records land as they are.
  std::string key;
  std::optional<formats::FileType> plain;
};

// It is safe to use from several threads.
class FileSource {
 public:
  static Result<FileSource> open(const ConnectorContext& context);

  [[nodiscard]] ReaderType reader() const { return layout_.reader; }
  [[nodiscard]] bool is_local() const { return !directory_.empty(); }

  // Compares the manifest with the ledger: new lines are added, and a task whose line is gone is
  // dropped.
  [[nodiscard]] Result<Plan> plan(const tasks::Tasks& known) const;

  [[nodiscard]] Result<OpenLine> open_line(std::string_view line) const;

  // Returns a speller for the records of an open line. This source and `stop` must outlive it.
  [[nodiscard]] std::shared_ptr<Speller> speller(const std::string& line, const OpenLine& open,
                                                 const std::stop_token& stop) const;

  [[nodiscard]] const load::SourceRules& rules() const { return *rules_; }
  [[nodiscard]] const Dataset& dataset() const { return *dataset_; }
  [[nodiscard]] std::string url(std::string_view key) const { return store_->url(key); }

 private:
  [[nodiscard]] Result<std::unique_ptr<store::ObjectReader>> open_file(
      const std::string& key) const;

  const Dataset* dataset_ = nullptr;
  std::shared_ptr<const load::SourceRules> rules_;
  ReaderLayout layout_;
  Manifest manifest_;
  std::shared_ptr<store::ObjectStore> store_;
  std::string directory_;        // It ends in a slash, and is empty for S3.
  bool is_transformed_ = false;  // A handler or a mapper makes the rows out of the records.
};

// Runs each line's parser, and checkpoints as it goes.
std::unique_ptr<Connector> file_connector(FileSource source, const Dataset& dataset);

}  // namespace varve::ingest
