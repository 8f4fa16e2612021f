// The troubles that have started and ended, and who has been told of each.
//
// The book is a ledger of notes under the history root, so it outlives a kill and several processes
// can share it. A trouble is written down before anyone is told, and is marked as told only after.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "config/alerts.h"
#include "tasks/ledger.h"

namespace varve::alert {

// No member may hold a value from a row, so none is made from an error's message.
struct Trouble {
  std::string event;
  std::string table;
  std::string subject;  // It tells apart the troubles of one event and table.
  std::optional<Instant> delivery;
  std::string code;
  std::string text;
};

// What a look at a table shows of one kind of trouble.
struct Finding {
  std::string event;
  std::string table;
  std::vector<Trouble> standing;
  std::vector<Trouble> passed;  // These started since the last look, and are over already.
  // It tells whether the look would have seen a trouble with this subject. If so, and it is not
  // standing, it has ended. If it is null, no trouble ends.
  std::function<bool(const std::string&)> covers = [](const std::string&) { return true; };
};

// One alert that a receiver is owed.
struct Letter {
  std::string note;
  int stage;  // It is 1 for the trouble's start, and 2 for its end.
  std::string json;
};

// A trouble that is not over, or that some receiver has yet to be told of.
struct Standing {
  Trouble trouble;
  Instant since = 0;
  Instant until = kForever;
  uint64_t untold = 0;  // So many receivers are owed an alert of it.
};

// It is safe to use from several threads.
class Book {
 public:
  // Both arguments must outlive the book.
  Book(store::ObjectStore& history, std::span<const config::Alert> receivers)
      : history_(history), receivers_(receivers) {}

  // Returns, for each table, the system time up to which its loads have been looked at.
  Result<std::map<std::string, Instant>> marks();

  // Writes down what was found, and moves the marks on, in one step.
  Status record(std::span<const Finding> findings, const std::map<std::string, Instant>& marks,
                Instant now);

  // Ends the troubles of the tables that are not among these.
  Status keep_to(std::span<const config::Table> tables, Instant now);

  Result<std::vector<Standing>> standing();

  // Returns the first alert that the receiver has yet to be told, if there is one.
  Result<std::optional<Letter>> next_for(const config::Alert& receiver);
  Status mark_told(const config::Alert& receiver, const Letter& letter);

 private:
  struct Episode;
  using Episodes = std::map<std::string, Episode>;  // The keys are notes' names, oldest first.

  Status refresh();
  [[nodiscard]] Result<Episodes> episodes() const;
  Status change(const std::function<void(Episodes&, tasks::Notes&)>& edit);
  [[nodiscard]] std::string text_to_keep(const Episode& episode) const;

  store::ObjectStore& history_;
  std::span<const config::Alert> receivers_;
  std::mutex mutex_;
  std::optional<tasks::Ledger> ledger_;
};

}  // namespace varve::alert
