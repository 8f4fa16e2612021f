// The files of an S3 or LOCAL dataset: which there are, and the records of each line.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ingest/files/manifest.h"
#include "ingest/files/parser.h"

namespace varve::ingest {

// The files of one manifest line, open.
struct OpenLine {
  std::unique_ptr<Parser> parser;
  std::vector<std::string> urls;  // By Record::file.
  std::string stamps;             // Changes whenever any of their bytes may have.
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
  [[nodiscard]] std::string url(std::string_view key) const { return store_->url(key); }

 private:
  [[nodiscard]] Result<std::unique_ptr<store::ObjectReader>> open_file(
      const std::string& key) const;

  Layout layout_;
  Manifest manifest_;
  std::shared_ptr<store::ObjectStore> store_;
  std::string directory_;  // With its last slash. Empty for S3.
  bool lenient_ = false;
};

// Runs each line's parser, and checkpoints as it goes.
std::unique_ptr<Connector> file_connector(FileSource source, const Dataset& dataset);

}  // namespace varve::ingest
