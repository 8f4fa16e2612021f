// The user's own command, which answers each record with a document, a skip or an error.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/parallel.h"
#include "base/process.h"
#include "ingest/connector.h"
#include "ingest/row.h"

namespace varve::ingest {

struct Answer {
  enum Kind : uint8_t { Document, Skip, Error };

  Kind kind;
  std::string text;  // It is the document as JSON, or the error's message.
};

// Only one thread may use a Handler. The command is started when it is first needed, serves task
// after task, and is started anew after a failure.
class Handler {
 public:
  Handler(const Dataset& dataset, const std::stop_token& stop) : dataset_(dataset), stop_(stop) {}
  ~Handler();

  // Adds the line that asks about a record.
  void add_question(std::string_view record, const Origin& origin, std::string& lines);

  // Tells whether `count` questions of `bytes` in all are as much as is sent at a time.
  static bool is_enough(size_t count, size_t bytes) {
    return count >= 256 || bytes >= size_t{1} << 20;
  }

  // Sends `count` lines, and gives the answers in order. Fails if the command ends, falls silent
  // or says something else.
  Result<std::vector<Answer>> ask(std::string_view lines, size_t count);

 private:
  Status start();
  Result<std::vector<Answer>> exchange(std::string_view lines, size_t count);
  Status transfer(std::string_view& unsent, std::string& received);
  Result<Answer> parse(std::string_view line);

  const Dataset& dataset_;
  std::stop_token stop_;
  std::optional<Process> process_;
  Pipe input_;  // Both ends stay open, so that writing to a dead command raises no SIGPIPE.
  Descriptor output_;
  ObjectSplitter splitter_;
};

}  // namespace varve::ingest
