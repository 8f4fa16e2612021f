#include "query/write/write.h"

#include <fmt/format.h>

#include "base/origin.h"
#include "base/text.h"
#include "query/binder.h"
#include "query/write/landing.h"
#include "query/write/records.h"
#include "table/ledger.h"
#include "worker/allow_list.h"

namespace varve::query {
namespace {

constexpr uint64_t kMaxBytes = uint64_t{256} << 20;

Status check_takes_writes(const Entry& entry, const Times& times) {
  if (entry.table == nullptr || entry.view != View::Rows) {
    return fail(write_error(entry.text() + " is a view", "write to a table itself"));
  }
  const std::string name = entry.table->name.text();
  if (const auto mode = entry.table->semantics.mode; mode != config::Mode::Changes) {
    return fail(write_error(fmt::format("{} is in {} mode, and only a `changes` table takes writes",
                                        name, mode_name(mode)),
                            "put a new version of the day's file, with varve put FILE " + name));
  }
  if (entry.table->parts != 0) {
    return fail(write_error(name + " counts each day's parts, and a write would be one more",
                            "take `parts` out of the table's settings"));
  }
  if (times == Times()) return {};
  return fail(write_error("a write changes the present",
                          "leave out the mark, and the valid and system times"));
}

Status check_record(const duck::Batch& batch, size_t row) {
  if (!batch.at(row, kIsAllowed).boolean()) {
    return fail(
        worker::not_allowed("your grants to write do not cover a row, before or after the change",
                            "nothing was written; `varve grants` shows the rows that they cover"));
  }
  if (!batch.at(row, kIsSound).boolean()) {
    return fail(write_error("a row has no key, time or sequence, or fails the table's checks",
                            "nothing was written; mend the values"));
  }
  if (batch.at(row, kIsAlone).boolean()) return {};
  return fail(write_error("the statement writes one key twice", "write each key once"));
}

std::string record_json(const WritePlan& plan, const duck::Batch& batch, size_t row,
                        std::string_view user) {
  std::vector<std::string> members;
  const auto add = [&](std::string_view name, const std::string& json) {
    members.push_back(duck::json_string(name) + ":" + json);
  };
  for (size_t at = kFirstValue; const size_t i : plan.all) {
    add(plan.columns[i].name, batch.at(row, at++).json());
  }
  add(origin::kUser, duck::json_string(user));
  add(origin::kTime, batch.at(row, kTime).json());
  if (plan.is(WriteStatement::Delete)) add(origin::kOp, duck::json_string(origin::kRemove));
  return "{" + join(members, ",") + "}\n";
}

// Adds the records to `landing`, and counts them.
Result<uint64_t> make_records(const std::shared_ptr<QueryContext>& context, const WritePlan& plan,
                              Landing& landing) {
  const duck::Database reader = TRY(context->reader());
  const Stored stored = TRY(context->reach(*plan.table));
  const auto catalog = TRY(duck::Catalog::attach(reader));
  const duck::Connection connection = TRY(context->watchdog().connect(reader));
  const duck::TableName asked{catalog->name(), "main", "asked"};
  StatementBinder binder(context, {}, StatementBinder::Purpose::Run);
  TRY(connection.create_table(asked, *TRY(binder.run(asked_sql(plan)))));

  std::vector<RowFilter> filters;
  if (plan.policy) filters = TRY(context->filters(*plan.policy, *plan.table));
  const auto discreet = [&](Error error) {
    return plan.policy ? without_values(std::move(error)) : error;
  };
  const auto rows =
      TRY(connection.query(records_sql(plan, stored, asked, filters)).transform_error(discreet));
  uint64_t count = 0;
  while (true) {
    const auto batch = TRY(rows->next().transform_error(discreet));
    if (!batch) return count;
    for (size_t row = 0; row < batch->size(); ++row, ++count) {
      TRY(check_record(*batch, row));
      landing.records += record_json(plan, *batch, row, landing.user);
    }
    if (landing.records.size() <= kMaxBytes) continue;
    return fail(write_error("the statement writes more than " + format_bytes(kMaxBytes),
                            "write fewer rows at a time, or put a file in the lake"));
  }
}

Error as_refusal(const WritePlan& plan, Error error) {
  if (error.kind != ErrorKind::Data) return error;
  if (!plan.policy) return write_error("nothing was written: " + error.text(), error.hint);
  return write_error(
      fmt::format("nothing was written: today's delivery would be refused ({})", error.code),
      "mend the values, or ask the table's owner to look at varve.errors");
}

}  // namespace

Result<Written> write(const std::shared_ptr<QueryContext>& context, const Entry& entry,
                      const WriteStatement& statement, const Times& times) {
  TRY(check_takes_writes(entry, times));
  TRY(Status(statement.fault));
  // A record holds its whole row, so two writes that read one version would undo each other.
  std::unique_lock turn(context->session_state().write_turns()->of(entry.table->name),
                        std::defer_lock);
  while (!turn.try_lock_for(std::chrono::milliseconds(20))) TRY(context->watchdog().check());

  const WritePlan plan = TRY(plan_write(*context, *entry.table, statement));
  Landing landing{.user = plan.policy ? plan.policy->user().name : table::current_user(),
                  .reason = std::string(statement.verb_name()),
                  .time = plan.now};
  Written written{landing.reason, TRY(make_records(context, plan, landing))};
  TRY(context->watchdog().check());
  if (written.rows == 0) return written;
  // From here on the write goes to its end, so that its outcome is known.
  const CallScope unlimited(Call::current().resources());
  auto file = land(context->session_state().workspace(), plan.settings, landing);
  if (!file) return fail(as_refusal(plan, std::move(file).error()));
  written.file = std::move(*file);
  return written;
}

}  // namespace varve::query
