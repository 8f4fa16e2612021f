// Asking a question, and the answer that keeps its project alive.
#include <unistd.h>

#include <regex>

#include "api/ask/arrow.h"
#include "api/ask/write.h"
#include "api/state.h"
#include "base/text.h"
#include "query/statement.h"

namespace varve {

class Answer::Rows final : public duck::Rows {
 public:
  Rows(std::shared_ptr<const api::State> project, query::Answer answer, Control control)
      : project(std::move(project)),
        written_file(answer.written ? answer.written->file : ""),
        rows_(std::move(answer.rows)),
        control_(std::move(control)) {}

  [[nodiscard]] const std::vector<duck::Field>& fields() const override { return rows_->fields(); }

  Result<std::optional<duck::Batch>> next() override {
    return project->call({}, [&]() -> Result<std::optional<duck::Batch>> {
      std::optional<duck::Batch> batch = TRY(rows_->next());
      if (batch && control_.progress)
        control_.progress({"answer", Progress::Unit::Items, rows_read_ += batch->size(), 0});
      return batch;
    });
  }

  const std::shared_ptr<const api::State> project;
  const std::string written_file;

 private:
  std::unique_ptr<duck::Rows> rows_;
  Control control_;
  uint64_t rows_read_ = 0;
};

namespace {

// A type goes into the SQL as it is spelled, so it may be no more than a type.
Status check_type(const std::string& type) {
  constexpr size_t kLongest = 64;
  if (type.size() <= kLongest &&
      std::regex_match(type, std::regex(R"([A-Za-z][\w ]*(\([\d, ]+\))?(\[\])*)")))
    return {};
  return fail(usage_error("bad-parameter", in_quotes(type) + " is not a type",
                          "give one such as DATE, DECIMAL(12,4) or BIGINT[]"));
}

Result<query::Answer> run_question(const api::State& project, const Question& question,
                                   const std::stop_token& stop) {
  query::Options options{.user = question.viewpoint.user,
                         .times = api::times_of(question.viewpoint),
                         .time_limit = question.time_limit,
                         .stop = stop,
                         .tells_places = true};
  for (const auto& [text, type] : question.parameters) {
    if (!type.empty()) TRY(check_type(type));
    options.parameters.push_back({text, type});
  }
  if (!question.parameters.empty() && !question.allows_unused_parameters) {
    const size_t used = TRY(query::count_parameters(duck::TokenTree(question.sql)));
    if (used < question.parameters.size()) {
      return fail(usage_error("bad-parameter", fmt::format("the SQL does not use ${}", used + 1),
                              "give just one value for each of $1, $2 and so on"));
    }
  }
  return TRY(project.session(question.viewpoint))->run(question.sql, options);
}

Status check_not_terminal(std::FILE* file, const std::string& format) {
  if (isatty(fileno(file)) == 0) return {};
  return fail(usage_error(
      "binary-output", format + " is not for a terminal",
      fmt::format("send it to a file: varve sql … --format {0} > out.{0}", ascii_lower(format))));
}

Status write_rows(const std::shared_ptr<duck::Rows>& rows, Answer::Format format, std::FILE* file) {
  switch (format) {
    case Answer::Format::Table:
      return api::write_table(*rows, file);
    case Answer::Format::Csv:
      return api::write_csv(*rows, file);
    case Answer::Format::Json:
    case Answer::Format::JsonLines:
      return api::write_json(*rows, file, format == Answer::Format::JsonLines);
    case Answer::Format::Parquet:
      TRY(check_not_terminal(file, "Parquet"));
      return api::write_parquet(*rows, file);
    case Answer::Format::Arrow:
      TRY(check_not_terminal(file, "Arrow"));
      return api::write_arrow(rows, file);
  }
  std::unreachable();
}

// Takes the rows out of an Answer, and passes them to `read`.
template <class Read>
Status read_once(std::shared_ptr<Answer::Rows>& held, const Read& read) {
  const std::shared_ptr<Answer::Rows> rows = std::move(held);
  if (rows) return rows->project->call({}, [&] { return read(rows); });
  return fail(usage_error("usage", "this answer has been read", "ask the question again"));
}

}  // namespace

// The query heeds the stop itself, so that a write is not cut off between the lake and the history.
Result<Answer> Project::ask(const Question& question, const Control& control) const {
  return state_->call({}, [&]() -> Result<Answer> {
    query::Answer answer = TRY(run_question(*state_, question, control.stop));
    return Answer(std::make_shared<Answer::Rows>(state_, std::move(answer), control));
  });
}

std::string Answer::written_file() const { return rows_ ? rows_->written_file : ""; }

Status Answer::to_arrow(ArrowArrayStream* stream) && {
  return read_once(rows_, [&](const auto& rows) { return api::export_stream(rows, stream); });
}

Status Answer::write(Format format, std::FILE* file) && {
  return read_once(rows_, [&](const auto& rows) { return write_rows(rows, format, file); });
}

}  // namespace varve
