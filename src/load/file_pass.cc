#include "load/file_pass.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <deque>
#include <numeric>

#include "base/parallel.h"
#include "load/grid_decoder.h"

namespace varve::load {
namespace {

constexpr size_t kRuleBatch = 16'384;  // Each call to DuckDB has a fixed cost.

// After a key has come twice, so many more records are read, for the other faults among them.
constexpr uint64_t kRecordsAfterRepeat = 250'000;

// Notices a key that comes again soon. It is small enough to cost next to nothing.
class RecentKeys {
 public:
  explicit RecentKeys(bool takes_equal) : takes_equal_(takes_equal) {}

  bool repeats(const ParsedRow& row) {
    const auto [key, value] =
        std::exchange(seen_[row.key.low % seen_.size()], {row.key.high, row.value_hash});
    return key == row.key.high && !(takes_equal_ && value == row.value_hash);
  }

 private:
  bool takes_equal_;
  std::array<std::pair<uint64_t, uint64_t>, 1'024> seen_{};
};

class Worker {
 public:
  Worker(const OpenFile& file, const FilePass& pass, std::atomic<bool>& stopped)
      : file_(*file.records),
        pass_(pass),
        stopped_(stopped),
        range_(pass.is_survey ? KeyRange() : pass.parsing.range),
        decoder_(pass.parsing, file_, file.former_names, pass.conventions, range_),
        grid_(GridDecoder::open(pass.parsing, file_, file.former_names, pass.conventions)) {}

  Status run() {
    if (pass_.unseen != nullptr) unseen_ = pass_.unseen->copy();
    formats::Chunk chunk;
    while (!stopped_) {
      TRY(check_not_stopped());
      const Result<Next> more = next(chunk);
      if (!more && more.error().kind != ErrorKind::Data) return fail(more.error());
      if (!more) rows.status = fail(more.error());
      if (more != Next::Ready) break;
      take(chunk);
      if (first_repeat_ && rows.records > *first_repeat_ + kRecordsAfterRepeat)
        stopped_ = rows.stopped_at_repeat = true;
      if (waiting_.size() >= kRuleBatch) TRY(apply_rules());
      if (pass_.progress) pass_.progress(chunk.file_bytes);
    }
    if (pass_.unseen != nullptr) {
      seen = pass_.unseen->copy();
      seen.erase_all(unseen_);
      rows.evidence.kept |= pass_.index->evidence_of(seen);
    }
    note_dropped(decoder_.other_keys(), decoder_.other_keys() & formats::kUnsure);
    rows.first_records = decoder_.first_records();
    rows.names = decoder_.names();
    return apply_rules();
  }

  FileRows rows;
  Bits seen;  // Two workers may both see a row, which then shows as fewer rows than hits.

  // Marks where a run of nearby records begins. It has the first one's number, so that putting runs
  // in order touches no parsed row, as those may have been spilled.
  struct RunStart {
    size_t position;  // It is an index into rows.parsed_rows.
    uint64_t record;
  };
  std::vector<RunStart> run_starts;

 private:
  // A parsed record whose fate the rules have yet to decide.
  struct Waiting {
    ParsedRow header;
    formats::Evidence deciding;
    RecordFacts facts;
    size_t row_end;
    size_t rule_row_end;
  };

  // Reads a chunk, and lists in `misses_` the records that the index does not know.
  Result<Next> next(formats::Chunk& chunk) {
    misses_.clear();
    const auto miss_all = [this](size_t count) {
      misses_.resize(count);
      std::ranges::iota(misses_, 0);
    };
    if (!pass_.salt) {
      const Result<Next> more = file_.next(chunk);
      miss_all(chunk.spans.size());
      chunk.fingerprints.assign(chunk.spans.size(), {});
      return more;
    }
    return file_.next_wanted(chunk, *pass_.salt, [&](std::span<const Hash128> fingerprints) {
      if (pass_.unseen == nullptr) miss_all(fingerprints.size());
      if (pass_.unseen != nullptr) pass_.index->probe(fingerprints, unseen_, misses_);
      return std::span<const uint32_t>(misses_);
    });
  }

  void take(const formats::Chunk& chunk) {
    rows.records += chunk.spans.size();
    rows.hits += chunk.spans.size() - misses_.size();
    starts_run_ = true;
    for (std::span<const uint32_t> rest = misses_; !rest.empty();) {
      // Decoder reads the first record, from which it learns the file's columns.
      const bool uses_grid = grid_ && !decoder_.first_records().empty();
      const auto batch = rest.first(uses_grid ? std::min(grid_->most_records(), rest.size()) : 1);
      rest = rest.subspan(batch.size());
      if (uses_grid) {
        records_.clear();
        for (const uint32_t i : batch) records_.push_back(chunk.record(i));
        grid_->decode(records_);
      }
      for (size_t place = 0; const uint32_t i : batch) {
        const uint64_t number = chunk.number_of(i);
        if (!uses_grid || take_from_grid(place++, number, chunk.fingerprints[i]) == Taken::No)
          parse(chunk, i);
      }
    }
  }

  enum class Taken { No, Yes };

  // A record that shows new evidence, or is of another range, has more to be noted than its row.
  Taken take_from_grid(size_t i, uint64_t number, Hash128 fingerprint) {
    if (!grid_->is_decoded(i) || (grid_->evidence(i) & ~witnessed_) != 0) return Taken::No;
    const Hash128 key = grid_->key(i).empty() ? Hash128{} : hash128(grid_->key(i));
    if (!range_.contains(key)) return Taken::No;
    const ParsedRow header{.key = key,
                           .fingerprint = fingerprint,
                           .value_hash = hash64(grid_->row(i)),
                           .record = number,
                           .file = pass_.file_number,
                           .evidence = grid_->evidence(i)};
    if (pass_.parsing.rules.empty()) {
      note_kind(header);
      keep_good(header, grid_->row(i));
    } else {
      rule_rows_.append(grid_->rule_row(i));
      waiting_rows_.append(grid_->row(i));
      waiting_.push_back(
          {.header = header, .row_end = waiting_rows_.size(), .rule_row_end = rule_rows_.size()});
    }
    return Taken::Yes;
  }

  void parse(const formats::Chunk& chunk, size_t i) {
    const ParseContext& parsing = pass_.parsing;
    const uint64_t number = chunk.number_of(i);
    Decoder::Record* const decoded = decoder_.decode(chunk.record(i), number);
    if (decoded == nullptr) return void(++rows.of_other_ranges);
    Decoder::Record& record = *decoded;
    if (record.facts.is_short() && chunk.is_unended(i)) record.facts.has_sure_key = false;
    if (record.facts.effect == RecordFacts::Nothing) {
      rows.kinds.has_deletes = true;
      return void(++rows.skipped);
    }
    const size_t rule_row_begin = rule_rows_.size();
    if (!parsing.rules.empty()) decoder_.append_rule_row(rule_rows_);
    if ((record.evidence & ~witnessed_) != 0) note_witnesses(record.evidence, number);
    if (!parsing.erasures.empty() && decoder_.is_erased()) {
      rule_rows_.resize(rule_row_begin);
      note_dropped(record.evidence, record.deciding);
      ++rows.erased;
      return;
    }
    // Without a header, a record that shows a column to be there must be parsed again tomorrow.
    const bool is_witness = record.names_a_column && !file_.has_header();
    ParsedRow header{.key = record.key.empty() ? Hash128{} : hash128(record.key),
                     .fingerprint = is_witness || !record.facts.nulled.empty()
                                        ? Hash128{}
                                        : chunk.fingerprints[i],
                     .value_hash = hash64(record.values),
                     .record = number,
                     .file = pass_.file_number,
                     .evidence = record.evidence};
    if (parsing.rules.empty()) return keep(header, record.row, record.facts);
    waiting_rows_.append(record.row);
    waiting_.push_back({header, record.deciding, std::move(record.facts), waiting_rows_.size(),
                        rule_rows_.size()});
  }

  void note_dropped(formats::Evidence evidence, formats::Evidence deciding) {
    rows.evidence |= {.kept = deciding, .dropped = evidence};
  }

  void note_witnesses(formats::Evidence evidence, uint64_t number) {
    for (formats::Evidence bit = 1; bit != 0; bit <<= 1) {
      if ((evidence & ~witnessed_ & bit) != 0)
        rows.witnesses[bit] = {decoder_.field_showing(bit), number};
    }
    witnessed_ |= evidence;
  }

  Status apply_rules() {
    if (waiting_.empty()) return {};
    std::vector<std::string_view> rule_rows;
    rule_rows.reserve(waiting_.size());
    size_t begin = 0;
    for (const Waiting& record : waiting_) {
      rule_rows.emplace_back(rule_rows_.data() + begin, record.rule_row_end - begin);
      begin = record.rule_row_end;
    }
    std::vector<Rules::Verdict> verdicts = TRY(pass_.parsing.rules.judge(rule_rows));

    starts_run_ = true;
    begin = 0;
    for (size_t i = 0; i < waiting_.size(); begin = waiting_[i++].row_end) {
      Waiting& record = waiting_[i];
      if (verdicts[i].skipped) {
        note_dropped(record.header.evidence, record.deciding);
        ++rows.skipped;
        continue;
      }
      take_verdict(verdicts[i], record.facts);
      keep(record.header, waiting_rows_.bytes().substr(begin, record.row_end - begin),
           record.facts);
    }
    waiting_.clear();
    waiting_rows_.clear();
    rule_rows_.clear();
    return {};
  }

  // The checks are for rows, and a write by SQL never truncates.
  static void take_verdict(Rules::Verdict& verdict, RecordFacts& facts) {
    if (verdict.deleted) facts.effect = std::max(facts.effect, RecordFacts::Deletes);
    if (verdict.truncated && !facts.is_written) facts.effect = RecordFacts::Truncates;
    if (verdict.status && facts.effect == RecordFacts::Sets)
      verdict.status = std::move(verdict.check);
    if (verdict.status) return;
    facts.harm = Harm::Whole;
    if (facts.status) facts.status = std::move(verdict.status);
  }

  void keep(ParsedRow header, std::string_view row, RecordFacts& facts) {
    const bool truncates = facts.effect == RecordFacts::Truncates;
    header.deleted = facts.effect != RecordFacts::Sets;
    const bool is_bad = facts.harm > (truncates        ? Harm::Key
                                      : header.deleted ? Harm::Values
                                                       : Harm::None);
    // Under a header, even a bad record shows that the file is one of rows.
    if (!is_bad || file_.has_header()) note_kind(header);
    if (is_bad) return take_bad_record(header, facts);
    if (truncates) {
      header.key = kTruncateKey;
      row = decoder_.without_values(row);
    }
    keep_good(header, row);
    if (pass_.is_survey) return;
    for (Error& error : facts.nulled) {
      if (rows.faults.nulled_count++ >= kMaxNulledValues) continue;
      rows.faults.nulled_values.push_back({header.record, header.key, std::move(error)});
    }
  }

  void note_kind(const ParsedRow& header) {
    (header.deleted ? rows.kinds.has_deletes : rows.kinds.has_rows) = true;
    if (pass_.stops_at_row && !header.deleted) stopped_ = true;
  }

  void keep_good(const ParsedRow& header, std::string_view row) {
    rows.evidence.kept |= header.evidence;
    if (pass_.is_survey) return;
    if (pass_.stops_at_repeat && recent_.repeats(header) && !first_repeat_ &&
        (header.evidence & formats::kUnsure) == 0)
      first_repeat_ = rows.records;
    if (std::exchange(starts_run_, false))
      run_starts.push_back({rows.parsed_rows.size(), header.record});
    rows.parsed_rows.push_back(rows.arena.add(header, row));
  }

  // A record with an unsure value may be good once the rest of the file has settled it. So those
  // are counted apart, and never stop the pass.
  void take_bad_record(const ParsedRow& header, RecordFacts& facts) {
    rows.evidence.kept |= header.evidence;
    const config::Table& table = pass_.parsing.table;
    const bool has_key = facts.has_sure_key || table.semantics.mode != config::Mode::Snapshot;
    RecordFault fault{header.record, has_key ? header.key : Hash128{},
                      std::move(facts.status).error(), facts.source};
    const bool ends_table = fault.error.code == formats::kUnclearHeader;
    fault.unsure = (header.evidence & formats::kUnsure) != 0 && !ends_table;
    const uint64_t count = ++bad_counts_[{fault.source, fault.unsure}];
    const bool refuses = count > table.max_bad_records || is_fatal(table, fault);
    if (!pass_.is_survey && (ends_table || (refuses && !fault.unsure && !pass_.reads_to_end))) {
      rows.stopped = true;
      if (ends_table || count >= kMostFaults) stopped_ = true;
    }
    if (ends_table || count - 1 <= std::max<uint64_t>(table.max_bad_records, kMostFaults))
      rows.faults.bad_records.push_back(std::move(fault));
  }

  formats::RecordFile& file_;
  const FilePass& pass_;
  std::atomic<bool>& stopped_;
  KeyRange range_;
  Decoder decoder_;
  std::unique_ptr<GridDecoder> grid_;  // It is null if Decoder must read every record.
  RecentKeys recent_{pass_.parsing.table.takes_equal_repeats};
  std::optional<uint64_t> first_repeat_;  // So many records had been read by then.
  Bits unseen_;
  Buffer<std::string_view> records_;
  Buffer<uint32_t> misses_;
  std::vector<Waiting> waiting_;
  Buffer<char> waiting_rows_, rule_rows_;
  formats::Evidence witnessed_ = 0;
  // The key is the source, and whether the record was unsure.
  std::map<std::pair<uint64_t, bool>, uint64_t> bad_counts_;
  bool starts_run_ = true;
};

void merge_into(FileRows& all, FileRows& rows) {
  all.arena.adopt(std::move(rows.arena));
  all.records += rows.records;
  all.hits += rows.hits;
  all.skipped += rows.skipped;
  all.erased += rows.erased;
  all.of_other_ranges += rows.of_other_ranges;
  all.evidence |= rows.evidence;
  all.kinds |= rows.kinds;
  all.stopped |= rows.stopped;
  all.stopped_at_repeat |= rows.stopped_at_repeat;
  if (!rows.names) all.names = rows.names;
  if (!rows.status) all.status = rows.status;
  all.faults.add(std::move(rows.faults));
  for (const auto& [bit, witness] : rows.witnesses) {
    formats::Witness& first = all.witnesses[bit];
    if (first.line == 0 || witness.line < first.line) first = witness;
  }
  all.first_records.resize(std::max(all.first_records.size(), rows.first_records.size()));
  for (size_t column = 0; column < rows.first_records.size(); ++column) {
    uint64_t& first = all.first_records[column];
    const uint64_t record = rows.first_records[column];
    if (record != 0 && (first == 0 || record < first)) first = record;
  }
}

// Keeping the file's order keeps the index's guesses right, and Parquet's statistics useful.
Buffer<const ParsedRow*> parsed_rows_in_order(const std::deque<Worker>& workers) {
  std::map<uint64_t, std::span<const ParsedRow* const>> runs;
  size_t count = 0;
  for (const Worker& worker : workers) {
    const auto& starts = worker.run_starts;
    const auto& parsed_rows = worker.rows.parsed_rows;
    for (size_t i = 0; i < starts.size(); ++i) {
      const size_t end = i + 1 < starts.size() ? starts[i + 1].position : parsed_rows.size();
      runs[starts[i].record] = {&parsed_rows[starts[i].position], &parsed_rows[end]};
    }
    count += parsed_rows.size();
  }
  Buffer<const ParsedRow*> parsed_rows;
  parsed_rows.reserve(count);
  for (const auto& [first, run] : runs) parsed_rows.append(run);
  return parsed_rows;
}

}  // namespace

Result<OpenFile> open_file(std::unique_ptr<store::ObjectReader> object, formats::FileType type,
                           const formats::ReadOptions& options,
                           std::unique_ptr<formats::ByteStream> stream) {
  OpenFile file{.info = object->info()};

  file.threads =
      std::min(core_count(), 1 + file.info.size * (type.is_packed() ? 8 : 1) / Checksum::kBlock);
  file.records = TRY(formats::open_records(std::move(object), type, options, std::move(stream)));
  return file;
}

Result<FileRows> pass_over(const OpenFile& file, const FilePass& pass) {
  std::atomic<bool> stopped = false;
  std::deque<Worker> workers;
  for (size_t i = 0; i < file.threads; ++i) workers.emplace_back(file, pass, stopped);
  const auto work = [&](size_t i) {
    Status status = without_exceptions([&] { return workers[i].run(); });
    if (!status) stopped = true;
    return status;
  };
  TRY(parallel_for(file.threads, work, file.threads));

  FileRows all{.parsed_rows = parsed_rows_in_order(workers),
               .evidence = {file.records->evidence()}};
  for (Worker& worker : workers) {
    merge_into(all, worker.rows);
    if (pass.unseen != nullptr) pass.unseen->erase_all(worker.seen);
  }
  // A pass that was given up has settled nothing, so its unsure records may not be bad at all.
  all.may_hide_a_fault =
      all.stopped && std::erase_if(all.faults.bad_records, std::mem_fn(&RecordFault::unsure)) > 0;
  return all;
}

Status find_lines(formats::RecordFile& file, std::span<RecordFault> faults) {
  formats::Chunk chunk;
  while (!faults.empty() && TRY(file.next(chunk)) == Next::Ready) {
    if (chunk.first_line == 0 && !chunk.spans.empty()) break;  // The format has no lines.
    for (size_t i = 0; i < chunk.spans.size(); ++i) {
      for (; !faults.empty() && faults[0].record <= chunk.number_of(i);
           faults = faults.subspan(1)) {
        if (faults[0].record == chunk.number_of(i)) faults[0].error.line = chunk.line_of(i);
      }
    }
  }
  return {};
}

}  // namespace varve::load
