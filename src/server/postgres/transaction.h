// Transaction blocks, which drivers open whether asked to or not. They scope settings. They do not
// hold writes back: each lands in the lake at once, and a rollback over one says so. This code does
// no I/O.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/postgres/settings.h"
#include "server/postgres/statement.h"

namespace varve::server::postgres {

class Transaction {
 public:
  explicit Transaction(const Settings& initial) : initial_(initial), now_{initial, initial} {}

  [[nodiscard]] const Settings& settings() const { return now_.settings; }
  [[nodiscard]] bool is_open() const { return !marks_.empty(); }
  [[nodiscard]] bool has_failed() const { return failed_; }

  // Returns the state as ReadyForQuery spells it.
  [[nodiscard]] char status() const;

  // Fails with failed-transaction or read-only.
  [[nodiscard]] Status permits(const Statement& statement) const;

  // Does what a statement says about settings and blocks, and returns the reply's tag.
  Result<std::string> apply(const Statement& statement);

  void note_write() { ++writes_; }

  // Outside a block, the statements up to a Sync are a transaction of their own: a failure undoes
  // what they have set, and SET LOCAL lasts to their end.
  void note_failure();
  void note_sync();

 private:
  struct Scope {
    Settings settings;
    Settings committed;  // These leave out what SET LOCAL did.
  };

  struct Mark {
    std::string name;
    Scope scope;
    uint64_t writes;
  };

  Status assign(const Statement& statement);
  void change_to(Scope scope);
  Status mark(const std::string& name);
  [[nodiscard]] Result<size_t> find_mark(const std::string& name) const;

  // Goes back to mark `i`, and keeps the first `kept` marks.
  Status roll_back(size_t i, size_t kept);

  Settings initial_;
  Scope now_;
  std::vector<Mark> marks_;    // The first is BEGIN's, and the rest are savepoints.
  std::optional<Scope> undo_;  // It is what stood before those statements, if they have set any.
  uint64_t writes_ = 0;
  bool failed_ = false;
};

}  // namespace varve::server::postgres
