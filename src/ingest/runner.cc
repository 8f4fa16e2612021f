#include "ingest/runner.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/origin.h"
#include "base/text.h"
#include "formats/debezium/envelope.h"
#include "formats/json/compact.h"

namespace varve::ingest {
namespace {

using tasks::State;

constexpr Duration kFirstBackoff = 250 * kMillisecond;
constexpr int kMostDoublings = 7;

// An error record keeps at most this much of a record. Its offsets lead to the rest.
constexpr size_t kMostKeptBytes = size_t{16} << 20;

void append_member(std::string_view name, std::string_view text, std::string& out) {
  if (text.empty()) return;
  out.append("\"").append(name).append("\":");
  append_json_string(text, out);
  out += ',';
}

}  // namespace

Runner::Runner(const Dataset& dataset, Connector& connector, Landing& landing,
               const std::stop_token& stop)
    : dataset_(dataset),
      connector_(connector),
      landing_(landing),
      stop_(stop),
      marks_ids_(connector.traits().remembered_ids > 0),
      has_envelopes_(dataset.settings != nullptr && dataset.settings->semantics.is_debezium),
      handler_(dataset, stop),
      check_(dataset.settings) {
  respell_with(nullptr);
}

// formats/landed.h recognises a landed record by the signature that is built here.
void Runner::respell_with(std::shared_ptr<Speller> speller) {
  // An envelope lands as it came, as the values inside it may need its `schema`.
  speller_ = has_envelopes_ ? nullptr : std::move(speller);
  signature_.clear();
  append_member(origin::kHandler, join(dataset_.handler.command, " "), signature_);
  if (speller_) append_member(origin::kSpelling, "varve", signature_);
  append_member(origin::kDataset, dataset_.name, signature_);
  signature_.back() = '}';
  signature_ += '\n';
}

Result<State> Runner::run(std::shared_ptr<Claim> claim) {
  claim_ = std::move(claim);
  drop_since_checkpoint();
  if (stop_.stop_requested()) batch_.attempts = -1;  // The task was claimed, but never began.
  State state = State::Pending;
  for (int failures = 0; !stop_.stop_requested() && !claim_->lost;) {
    const Result<Ending> ending = attempt();
    if (ending == Ending::Completed) {
      state = State::Completed;
      break;
    }
    drop_since_checkpoint();
    TRY(landing_.status());
    if (ending || stop_.stop_requested() || claim_->lost) break;

    const Error& error = ending.error();
    batch_.step.note_failure(error);
    failures = claim_->task.checkpoint == began_.checkpoint ? failures + 1 : 1;
    const bool passing = error.kind == ErrorKind::Transient || error.kind == ErrorKind::Conflict;
    if (!passing || failures >= dataset_.max_attempts) {
      state = State::Errored;
      break;
    }
    batch_.attempts = 1;
    TRY(hand_over(State::Running));
    sleep_unless_stopped(stop_, kFirstBackoff << std::min(failures - 1, kMostDoublings));
  }
  TRY(hand_over(state));
  return state;
}

Result<Ending> Runner::attempt() {
  began_ = claim_->task;
  const Ending ending = TRY(connector_.run(*this));
  if (ending == Ending::Completed) TRY(ask_now());
  return ending;
}

void Runner::drop_since_checkpoint() {
  batch_ = {};
  asked_.clear();
  questions_.clear();
}

Status Runner::hand_over(State state) {
  claim_->task.records += batch_.step.records;
  claim_->task.bytes += batch_.step.bytes;
  batch_.claim = claim_;
  batch_.step.state = state;
  batch_.step.checkpoint = claim_->task.checkpoint;
  return landing_.add(std::exchange(batch_, {}));
}

Status Runner::check_held() const {
  if (!claim_->lost) return {};
  return fail({ErrorKind::Conflict, "task-taken", "another process has taken the task over"});
}

Status Runner::checkpoint(std::string position, std::function<void()> landed) {
  TRY(check_held());
  TRY(ask_now());
  claim_->task.checkpoint = std::move(position);
  batch_.landed = std::move(landed);
  return hand_over(State::Running);
}

Status Runner::flush() {
  TRY(landing_.flush());
  return check_held();
}

Status Runner::add(std::string_view record, const Origin& origin) {
  if (!dataset_.handler.command.empty()) return ask_later(record, origin);
  return take(record, record, origin);
}

Status Runner::add_object(std::string_view object, const Origin& origin) {
  if (!dataset_.handler.command.empty()) return ask_later(object, origin);
  return put_row(trim(object), origin);
}

Status Runner::take(std::string_view document, std::string_view record, const Origin& origin) {
  if (has_envelopes_ && formats::is_tombstone(document)) return skip(1), Status();
  Result<std::string_view> object = check_.admit(document, speller_.get());
  if (speller_ && speller_->must_settle()) {
    TRY(speller_->settle());
    object = check_.admit(document, speller_.get());
  }
  if (object) return put_row(*object, origin);
  if (!speller_ || !TRY(speller_->drops(document))) return reject(record, origin, object.error());
  skip(1);
  return {};
}

Status Runner::put_row(std::string_view object, const Origin& origin) {
  if (!dataset_.table) return fail(missing_write_connector(dataset_));
  if (origin.uri != uri_) {
    uri_ = origin.uri;
    uri_member_.clear();
    append_member(origin::kUri, is_utf8(uri_) ? uri_ : printable(uri_), uri_member_);
  }
  std::string& rows = batch_.rows;
  const std::string_view unclosed = trim(object.substr(0, object.size() - 1));
  rows.append(unclosed).append(unclosed.size() > 1 ? "," : "").append(uri_member_);
  append_member(origin::kOffset, origin.offset, rows);
  append_member(origin::kId, origin.id, rows);
  if (origin.time) append_member(origin::kTime, format_instant(*origin.time), rows);
  if (!origin.members.empty()) rows.append(origin.members).push_back(',');
  rows += signature_;
  ++batch_.step.records;
  mark(origin);
  return {};
}

Status Runner::reject(std::string_view record, const Origin& origin, const Error& why) {
  if (dataset_.feeds_snapshot()) return fail(spoils_snapshot(why, origin));
  Row row;
  row.add_text("dataset", dataset_.name);
  if (dataset_.table) row.add_text("table", dataset_.table->text());
  row.add_text("task", began_.id);
  origin.describe(row);
  if (why.line != 0) row.add("line", std::to_string(why.line));
  row.add_text("code", why.code);
  row.add_text("message", why.message);
  row.add_text("hint", why.hint);
  add_bytes(row, "record", record.substr(0, kMostKeptBytes));
  batch_.errors.append(row.object()).push_back('\n');
  ++batch_.step.errors;
  mark(origin);
  return {};
}

void Runner::mark(const Origin& origin) {
  if (!marks_ids_) return;
  batch_.marks.push_back({origin.id.empty() ? Hash128{} : hash128(origin.id), batch_.rows.size(),
                          batch_.errors.size()});
}

Status Runner::ask_later(std::string_view record, const Origin& origin) {
  handler_.add_question(record, origin, questions_);
  asked_.push_back({std::string(record), std::string(origin.uri), std::string(origin.offset),
                    std::string(origin.id), origin.time, std::string(origin.end),
                    std::string(origin.members)});
  return Handler::is_enough(asked_.size(), questions_.size()) ? ask_now() : Status();
}

Status Runner::ask_now() {
  if (asked_.empty()) return {};
  const std::vector<Answer> answers = TRY(handler_.ask(questions_, asked_.size()));
  for (size_t i = 0; i < answers.size(); ++i) {
    const auto& [kind, text] = answers[i];
    const Asked& asked = asked_[i];
    if (kind == Answer::Skip) skip(1);
    if (kind == Answer::Document) TRY(take(text, asked.record, asked.origin()));
    if (kind == Answer::Error)
      TRY(reject(asked.record, asked.origin(),
                 data_error("handler-error", text,
                            "mend the record or the handler, and send the record again")));
  }
  asked_.clear();
  questions_.clear();
  return {};
}

}  // namespace varve::ingest
