#include "tasks/entry.h"

#include <fmt/format.h>
#include <simdjson.h>

#include "base/text.h"
#include "formats/json/compact.h"

namespace varve::tasks {
namespace {

class Encoder {
 public:
  Encoder(const Notes& notes, const Writers& writers) {
    open("", '{');
    number("format", kLedgerFormat);
    open("writers", '{');
    for (const auto& [writer, last] : writers) number(writer, last);
    close('}');
    open("notes", '{');
    for (const auto& [name, value] : notes) text(name, value);
    close('}');
  }

  void added(const auto& tasks) {
    open("added", '[');
    for (const Task& task : tasks) {
      open("", '{');
      text("id", task.id);
      progress(task);
      close('}');
    }
    close(']');
  }

  void updated(const std::vector<std::pair<size_t, Progress>>& updates) {
    open("updated", '[');
    for (const auto& [task, now] : updates) {
      open("", '{');
      number("task", task);
      progress(now);
      close('}');
    }
    close(']');
  }

  std::string finish() && {
    close('}');
    out_.back() = '\n';
    return std::move(out_);
  }

 private:
  // What is zero or empty is left out.
  void progress(const Progress& task) {
    if (task.state != State::Pending) text("state", state_name(task.state));
    const std::pair<std::string_view, uint64_t> counts[] = {{"attempts", task.attempts},
                                                            {"records", task.records},
                                                            {"skipped", task.skipped},
                                                            {"errors", task.errors},
                                                            {"bytes", task.bytes}};
    for (const auto& [name, count] : counts) {
      if (count != 0) number(name, count);
    }
    if (!task.checkpoint.empty()) text("checkpoint", task.checkpoint);
    if (!task.error_code.empty()) text("error_code", task.error_code);
    if (!task.error.empty()) text("error", task.error);
    if (!task.worker.empty()) text("worker", task.worker);
    if (task.lag) number("lag", *task.lag);
    if (task.updated != 0) number("updated", task.updated);
  }

  void member(std::string_view name) {
    if (name.empty()) return;
    append_json_string(name, out_);
    out_ += ':';
  }
  void open(std::string_view name, char bracket) {
    member(name);
    out_ += bracket;
  }
  void close(char bracket) {
    if (out_.ends_with(',')) out_.pop_back();
    out_ += {bracket, ','};
  }
  void number(std::string_view name, auto value) {
    member(name);
    out_.append(fmt::format_int(value).c_str()).push_back(',');
  }
  void text(std::string_view name, std::string_view value) {
    member(name);
    if (is_utf8(value)) {
      append_json_string(value, out_);
    } else {
      append_json_string(printable(value), out_);
    }
    out_ += ',';
  }

  std::string out_;
};

// These throw simdjson_error for a member of the wrong type.
std::string text_of(simdjson::dom::element value) { return std::string(std::string_view(value)); }

Progress decode_progress(simdjson::dom::object object) {
  Progress task;
  for (const auto [name, value] : object) {
    if (name == "state") {
      const auto state = parse_state(value);
      if (!state) throw simdjson::simdjson_error(simdjson::INCORRECT_TYPE);
      task.state = *state;
    }
    if (name == "attempts") task.attempts = static_cast<uint32_t>(uint64_t(value));
    if (name == "records") task.records = value;
    if (name == "skipped") task.skipped = value;
    if (name == "errors") task.errors = value;
    if (name == "bytes") task.bytes = value;
    if (name == "checkpoint") task.checkpoint = text_of(value);
    if (name == "error_code") task.error_code = text_of(value);
    if (name == "error") task.error = text_of(value);
    if (name == "worker") task.worker = text_of(value);
    if (name == "lag") task.lag = int64_t(value);
    if (name == "updated") task.updated = value;
  }
  return task;
}

Entry decode_members(simdjson::dom::element root) {
  Entry entry;
  for (const auto [writer, last] : simdjson::dom::object(root["writers"]))
    entry.writers.emplace(writer, uint64_t(last));
  for (const auto [name, value] : simdjson::dom::object(root["notes"]))
    entry.change.notes.emplace(name, text_of(value));
  for (const auto task : simdjson::dom::array(root["added"]))
    entry.change.added.push_back({decode_progress(task), text_of(task["id"].value())});
  for (const auto task : simdjson::dom::array(root["updated"]))
    entry.change.updated.emplace_back(uint64_t(task["task"]), decode_progress(task));
  return entry;
}

}  // namespace

std::string encode_entry(const Change& change, const Writers& writers) {
  Encoder encoder(change.notes, writers);
  encoder.added(change.added);
  encoder.updated(change.updated);
  return std::move(encoder).finish();
}

std::string encode_snapshot(const Tasks& tasks, const Notes& notes, const Writers& writers) {
  Encoder encoder(notes, writers);
  encoder.added(tasks);
  encoder.updated({});
  return std::move(encoder).finish();
}

Result<Entry> decode_entry(std::string_view text) {
  try {
    simdjson::dom::parser parser;
    const simdjson::dom::element root = parser.parse(text.data(), text.size());
    if (int64_t(root["format"]) <= kLedgerFormat) return decode_members(root);
    return fail(usage_error("newer-format", "the task ledger was written by a newer Varve",
                            "upgrade Varve"));
  } catch (const simdjson::simdjson_error& problem) {
    return fail(damaged_ledger(problem.what()));
  }
}

Error damaged_ledger(std::string_view cause) {
  return data_error("damaged-ledger", fmt::format("the task ledger is damaged: {}", cause),
                    "restore the dataset's folder of _ingest/ from a backup");
}

}  // namespace varve::tasks
