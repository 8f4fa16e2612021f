#include "ingest/speller.h"

#include <algorithm>
#include <limits>

#include "formats/json/splitter.h"
#include "formats/text/scanner.h"
#include "ingest/files/parser.h"

namespace varve::ingest {
namespace {

using formats::Evidence;

class Documents final : public formats::JsonRecords {
 public:
  Documents(NextDocuments next, Evidence evidence)
      : JsonRecords(true), next_(std::move(next)), evidence_(evidence) {}

  Result<Next> next(formats::Chunk& chunk) override {
    std::vector<std::string> documents;
    if (ended_) return Next::End;
    ended_ = TRY(next_(documents)) == Next::End;
    chunk.bytes.clear();
    chunk.spans.clear();
    chunk.first_record = std::exchange(next_record_, next_record_ + documents.size());
    for (const std::string& document : documents) {
      chunk.spans.push_back(
          {static_cast<uint32_t>(chunk.bytes.size()), static_cast<uint32_t>(document.size())});
      chunk.bytes.append(document);
    }
    std::fill_n(chunk.bytes.extend(formats::kPadding), formats::kPadding, '\0');
    return Next::Ready;
  }

  [[nodiscard]] Evidence evidence() const override { return evidence_; }
  [[nodiscard]] std::string checksum() const override { return {}; }

 private:
  NextDocuments next_;
  Evidence evidence_;
  uint64_t next_record_ = 1;
  bool ended_ = false;
};

}  // namespace

// A file is surveyed for any spelling that another could contradict, so that it is refused as a
// load would refuse it. Documents cost more to make twice, and only an unsure value is worth that.
Speller::Speller(const load::SourceRules& rules, Source source, load::FileOpener open,
                 std::string url)
    : rules_(rules),
      source_(source),
      open_(std::move(open)),
      url_(std::move(url)),
      needs_survey_(source == Source::File ? std::numeric_limits<Evidence>::max()
                                           : formats::kUnsure),
      parser_(std::in_place, rules.options(), conventions_) {}

std::optional<formats::Field> Speller::respell(const load::Target& target,
                                               const formats::Field& field) {
  Evidence shows = 0;
  const std::optional<formats::Field> respelled =
      parser_->respell(target.column.type, field, shows, target.spelling);
  met_ |= shows;
  // Only a record that the load will drop can have such a value. It lands as it came.
  return (shows & left_open_) != 0 ? std::nullopt : respelled;
}

Status Speller::settle() {
  if (!survey_) TRY(survey());
  return must_settle() ? fail(place_in(survey_->status.error(), url_)) : Status();
}

Status Speller::survey() {
  survey_ = TRY(rules_.survey(open_).transform_error(
      [&](Error error) { return place_in(std::move(error), url_); }));
  conventions_ = formats::conventions_of({survey_->evidence.all()}, {});
  left_open_ = formats::left_open(survey_->evidence);
  parser_.emplace(rules_.options(), conventions_);
  return {};
}

Status Speller::judge(bool has_header) {
  if (source_ != Source::File || !rules_.judges_whole_file(has_header)) return {};
  TRY(settle());
  return rules_.judge(*survey_, open_).transform_error([&](Error error) {
    return place_in(std::move(error), url_);
  });
}

Result<bool> Speller::is_windows_1252() {
  if (source_ != Source::File) return false;
  TRY(settle());
  return survey_ && survey_->status && (survey_->evidence.all() & formats::kWindows1252) != 0;
}

Result<bool> Speller::drops(std::string_view record) {
  if (source_ != Source::File || !rules_.may_drop()) return false;
  const auto only_record = [&](std::vector<std::string>& documents) {
    documents.emplace_back(record);
    return Next::End;
  };
  const load::FileRows rows = TRY(rules_.sift(open_documents(only_record), conventions_));
  if (survey_ || (rows.evidence.kept & formats::kUnsure) == 0)
    return rows.skipped + rows.erased > 0;
  TRY(settle());
  return drops(record);
}

load::OpenFile open_documents(NextDocuments next, Evidence evidence) {
  return {std::make_unique<Documents>(std::move(next), evidence)};
}

}  // namespace varve::ingest
