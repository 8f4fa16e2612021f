#include "server/postgres/transaction.h"

#include "base/text.h"

namespace varve::server::postgres {
namespace {

constexpr size_t kMostSavepoints = 1000;

Error no_transaction() {
  return usage_error("no-transaction", "savepoints need a transaction", "send BEGIN first");
}

}  // namespace

char Transaction::status() const {
  if (failed_) return 'E';
  return is_open() ? 'T' : 'I';
}

Status Transaction::permits(const Statement& statement) const {
  const Statement::Kind kind = statement.kind;
  if (failed_ && kind != Statement::Commit && kind != Statement::Rollback &&
      kind != Statement::RollbackTo && kind != Statement::Empty) {
    return fail(usage_error("failed-transaction",
                            "the transaction has failed, and takes no statement until it ends",
                            "send ROLLBACK"));
  }
  if (kind == Statement::Write && (settings().is_on("transaction_read_only") ||
                                   settings().is_on("default_transaction_read_only"))) {
    return fail(usage_error("read-only", "cannot write in a read-only transaction",
                            "turn the connection's read-only mode off"));
  }
  return {};
}

Status Transaction::assign(const Statement& statement) {
  Scope scope = now_;
  for (const auto& [name, given, local] : statement.assignments) {
    const std::string value = given ? *given : initial_.get(name).value_or("");
    TRY(scope.settings.set(name, value));
    if (!local) TRY(scope.committed.set(name, value));
  }
  change_to(std::move(scope));
  return {};
}

void Transaction::change_to(Scope scope) {
  if (!is_open() && !undo_) undo_ = std::move(now_);
  now_ = std::move(scope);
}

void Transaction::note_failure() {
  failed_ = is_open();
  if (undo_) now_ = *std::exchange(undo_, std::nullopt);
}

void Transaction::note_sync() {
  if (std::exchange(undo_, std::nullopt)) now_.settings = now_.committed;
}

Status Transaction::mark(const std::string& name) {
  if (marks_.size() > kMostSavepoints) {
    return fail(usage_error("too-many-prepared", "too many savepoints", "release some"));
  }
  marks_.push_back({name, std::exchange(undo_, std::nullopt).value_or(now_), writes_});
  return {};
}

Result<size_t> Transaction::find_mark(const std::string& name) const {
  if (!is_open()) return fail(no_transaction());
  for (size_t i = marks_.size() - 1; i > 0; --i) {
    if (marks_[i].name == name) return i;
  }
  return fail(usage_error("unknown-savepoint", "there is no savepoint " + in_quotes(name),
                          "name one that SAVEPOINT made"));
}

Status Transaction::roll_back(size_t i, size_t kept) {
  const uint64_t landed = writes_ - std::exchange(marks_[i].writes, writes_);
  now_ = marks_[i].scope;
  marks_.erase(marks_.begin() + static_cast<ptrdiff_t>(kept), marks_.end());
  failed_ = false;
  if (landed == 0) return {};
  return fail(usage_error(
      "not-undone",
      "a rollback cannot undo the " + counted(landed, "write") + " that landed in the lake",
      "each write takes effect at once; reverse it with another"));
}

Result<std::string> Transaction::apply(const Statement& statement) {
  switch (statement.kind) {
    case Statement::Begin:
      if (!is_open()) TRY(mark(""));
      [[fallthrough]];
    case Statement::Set:
      TRY(assign(statement));
      break;
    case Statement::ResetAll:
    case Statement::DiscardAll:
      change_to({initial_, initial_});
      break;
    case Statement::Commit:
      if (!failed_) {
        now_.settings = now_.committed;
        marks_.clear();
        undo_.reset();
        break;
      }
      [[fallthrough]];
    case Statement::Rollback:
      if (!is_open()) TRY(mark(""));
      TRY(roll_back(0, 0));
      return "ROLLBACK";
    case Statement::Savepoint:
      if (!is_open()) return fail(no_transaction());
      TRY(mark(statement.name));
      break;
    case Statement::Release: {
      const auto i = static_cast<ptrdiff_t>(TRY(find_mark(statement.name)));
      marks_.erase(marks_.begin() + i, marks_.end());
      break;
    }
    case Statement::RollbackTo: {
      const size_t i = TRY(find_mark(statement.name));
      TRY(roll_back(i, i + 1));
      break;
    }
    default:
      break;
  }
  return statement.tag;
}

}  // namespace varve::server::postgres
