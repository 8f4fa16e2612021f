#include "formats/derived.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <ranges>

#include "base/row.h"
#include "base/text.h"
#include "formats/landed.h"
#include "formats/text/scanner.h"
#include "formats/wrapper.h"

namespace varve::formats {
namespace {

using Plan = Deriver::Plan;

bool is_called(const Deriver::Name& name, std::string_view in_file) {
  return std::ranges::contains(name.spellings, fold_case(in_file));
}

// A record is given as the size of its derived row, that row, and then its own bytes. A record that
// Varve landed in its own spelling has its derived values already, and has this size and no row.
constexpr uint32_t kAsItIs = ~uint32_t{0};

std::pair<std::optional<std::string_view>, std::string_view> parts_of(std::string_view record) {
  const auto size = cell_as<uint32_t>(record);
  record.remove_prefix(sizeof size);
  if (size == kAsItIs) return {std::nullopt, record};
  return {record.substr(0, size), record.substr(size)};
}

// Says how the inner file's columns are numbered once the derived ones are among them. With a
// header, each takes the place of the field that it replaces, or else comes last. Without one the
// inner columns have no end, so the derived ones come first.
struct Numbering {
  std::vector<uint32_t> outputs;
  uint32_t shift = 0;
  uint32_t added = 0;
};

class DerivedSplitter final : public Splitter {
 public:
  DerivedSplitter(RecordFile& inner, const Plan& plan, const Numbering& numbering,
                  const ReadOptions& options)
      : inner_(inner),
        splitter_(inner.splitter()),
        plan_(plan),
        numbering_(numbering),
        options_(options) {}

  Status split(std::string_view record, Fields& out) override {
    const auto [row, own] = parts_of(record);
    Status status = splitter_->split(own, out);
    if (row && (options_.keeps_missing || !options_.unchanged_values.empty())) find_kept(out);
    if (row)
      std::erase_if(out.fields, [&](const Field& field) { return is_replaced(field.column); });
    for (Field& field : out.fields) field.column += numbering_.shift;
    if (!row) return status;

    const size_t first = out.fields.size();
    for (const uint32_t column : numbering_.outputs)
      out.fields.push_back({{}, column, Field::Null});
    for (Cells cell(*row); cell.next();) {
      Field& field = out.fields[first + cell.id / 2];
      if (cell.id % 2 == 0) field = {cell.bytes, field.column, Field::Text};
      if (cell.id % 2 != 0 && status && !std::ranges::contains(kept_, cell.id / 2))
        status = fail(raises(plan_.outputs[cell.id / 2]));
    }
    for (const size_t output : kept_ | std::views::reverse) {
      const auto field = out.fields.begin() + static_cast<ptrdiff_t>(first + output);
      if (options_.keeps_missing) {
        out.fields.erase(field);
      } else {
        *field = {options_.unchanged_values.front(), field->column, Field::Text};
      }
    }
    kept_.clear();
    return status;
  }

 private:
  // A column stays as it was if every field that it is made from does.
  void find_kept(const Fields& record) {
    const auto is_given = [&](size_t input) {
      const auto field = std::ranges::find_if(record.fields, [&](const Field& one) {
        while (names_.size() <= one.column)
          names_.push_back(fold_case(inner_.column_name(names_.size())));
        return std::ranges::contains(plan_.inputs[input].spellings, names_[one.column]);
      });
      if (field == record.fields.end()) return !options_.keeps_missing;
      return field->kind == Field::Null ||
             !std::ranges::contains(options_.unchanged_values, field->text);
    };
    for (size_t i = 0; i < plan_.outputs.size(); ++i) {
      const std::vector<size_t>& inputs = plan_.outputs[i].inputs;
      if (!inputs.empty() && std::ranges::none_of(inputs, is_given)) kept_.push_back(i);
    }
  }

  static Error raises(const Deriver::Output& output) {
    return data_error("failed-rule",
                      fmt::format("for this record, the `from` of {} raises an error: {}",
                                  in_quotes(output.name.text), in_quotes(output.sql)),
                      "mend the record in the file's next version, or `from` in varve.toml");
  }

  bool is_replaced(uint32_t column) {
    while (is_replaced_.size() <= column) {
      const std::string name = inner_.column_name(is_replaced_.size());
      is_replaced_.push_back(std::ranges::any_of(
          plan_.outputs, [&](const auto& output) { return is_called(output.name, name); }));
    }
    return is_replaced_[column];
  }

  RecordFile& inner_;
  std::unique_ptr<Splitter> splitter_;
  const Plan& plan_;
  const Numbering& numbering_;
  const ReadOptions& options_;
  std::vector<bool> is_replaced_;
  std::vector<std::string> names_;
  std::vector<size_t> kept_;  // These are positions in the plan's outputs.
};

class DerivedFile final : public RecordFileWrapper {
 public:
  DerivedFile(std::unique_ptr<RecordFile> file, ReadOptions options, const Plan& plan,
              Numbering numbering)
      : RecordFileWrapper(std::move(file)),
        options_(std::move(options)),
        plan_(plan),
        numbering_(std::move(numbering)) {}

  Result<Next> next(Chunk& chunk) override {
    chunk.places.clear();
    chunk.added_bytes = 0;
    if (TRY(inner_->next(chunk)) == Next::End) return Next::End;
    std::vector<uint32_t> all(chunk.spans.size());
    std::ranges::iota(all, 0);
    return derive(chunk, all);
  }

  // Records are told apart by their own bytes, so no SQL is run for one that is known.
  Result<Next> next_wanted(Chunk& chunk, Hash128 salt, const Sieve& sieve) override {
    chunk.places.clear();
    chunk.added_bytes = 0;
    std::span<const uint32_t> wanted;
    const auto remember = [&](auto fingerprints) { return wanted = sieve(fingerprints); };
    if (TRY(inner_->next_wanted(chunk, salt, remember)) == Next::End) return Next::End;
    return derive(chunk, wanted);
  }

  Result<Cut> keep_to(Piece piece) override { return inner_->keep_to(piece); }
  std::unique_ptr<Splitter> splitter() override {
    return std::make_unique<DerivedSplitter>(*inner_, plan_, numbering_, options_);
  }
  std::unique_ptr<GridSplitter> grid_splitter() override { return nullptr; }
  [[nodiscard]] size_t column_count() const override {
    return inner_->column_count() + numbering_.added;
  }
  [[nodiscard]] std::string column_name(uint32_t column) const override {
    const auto output = std::ranges::find(numbering_.outputs, column);
    if (output == numbering_.outputs.end()) return inner_->column_name(column - numbering_.shift);
    return plan_.outputs[output - numbering_.outputs.begin()].name.text;
  }
  [[nodiscard]] std::string_view as_written(std::string_view record) const override {
    return parts_of(record).second;
  }

 private:
  // Appends, for each record, a row of the fields that the expressions read.
  void gather(const Chunk& chunk, std::span<const uint32_t> wanted, Buffer<char>& bytes,
              std::vector<size_t>& ends) {
    const auto splitter = inner_->splitter();
    std::vector<std::vector<ColumnId>> inputs_of;
    Fields fields;
    for (const uint32_t i : wanted) {
      std::ignore = splitter->split(chunk.record(i), fields);
      for (const Field& field : fields.fields) {
        while (inputs_of.size() <= field.column) {
          const std::string name = inner_->column_name(inputs_of.size());
          std::vector<ColumnId>& ids = inputs_of.emplace_back();
          for (ColumnId id = 0; id < plan_.inputs.size(); ++id) {
            if (is_called(plan_.inputs[id], name)) ids.push_back(id);
          }
        }
        if (field.kind == Field::Null) continue;
        for (const ColumnId id : inputs_of[field.column]) append_cell(bytes, id, field.text);
      }
      ends.push_back(bytes.size());
    }
  }

  // The chunk's own bytes stay as they are, and the records that are wanted are added after them.
  Result<Next> derive(Chunk& chunk, std::span<const uint32_t> wanted) {
    if (wanted.empty()) return Next::Ready;
    Buffer<char> bytes;
    std::vector<size_t> ends;
    gather(chunk, wanted, bytes, ends);
    std::vector<std::string_view> rows;
    for (size_t i = 0, begin = 0; i < ends.size(); begin = ends[i++])
      rows.push_back(bytes.bytes().substr(begin, ends[i] - begin));
    const std::vector<std::string> derived = TRY(options_.deriver->derive(rows));

    chunk.fix_places(wanted);
    bytes.clear();
    for (const auto& [i, row] : std::views::zip(wanted, derived)) {
      const std::string_view own = chunk.record(i);
      const bool stays = !has_header() && how_landed(own) == Landed::OwnSpelling;
      const size_t begin = bytes.size();
      bytes.append(bytes_of(stays ? kAsItIs : static_cast<uint32_t>(row.size())));
      if (!stays) bytes.append(row);
      bytes.append(own);
      if (chunk.bytes.size() + bytes.size() > kMostChunkBytes) return fail(too_large());
      chunk.spans[i] = {static_cast<uint32_t>(chunk.bytes.size() + begin),
                        static_cast<uint32_t>(bytes.size() - begin)};
    }
    chunk.bytes.append(bytes);
    chunk.added_bytes = bytes.size() + kPadding;
    std::fill_n(chunk.bytes.extend(kPadding), kPadding, '\0');
    return Next::Ready;
  }

  static constexpr size_t kMostChunkBytes = size_t{1} << 30;
  static Error too_large() {
    return data_error("record-too-large", "`from` makes over 1 GiB of a few records",
                      "make it give shorter values");
  }

  ReadOptions options_;
  const Plan& plan_;
  Numbering numbering_;
};

Result<Numbering> number_columns(const RecordFile& file, const Plan& plan) {
  Numbering numbering;
  if (!file.has_header()) {
    while (numbering.added < plan.outputs.size()) numbering.outputs.push_back(numbering.added++);
    numbering.shift = numbering.added;
    return numbering;
  }
  std::vector<std::string> names;
  while (names.size() < file.column_count()) names.push_back(file.column_name(names.size()));
  const auto place_of = [&](const Deriver::Name& name) {
    const auto is_it = [&](const std::string& in_file) { return is_called(name, in_file); };
    return static_cast<uint32_t>(std::ranges::find_if(names, is_it) - names.begin());
  };
  for (const Deriver::Output& output : plan.outputs) {
    for (const size_t input : output.inputs) {
      const Deriver::Name& name = plan.inputs[input];
      if (place_of(name) < names.size()) continue;
      return fail(data_error("missing-column",
                             fmt::format("it has no column {}, which the `from` of {} reads",
                                         in_quotes(name.text), in_quotes(output.name.text)),
                             suggest(name.text, names, "if it was renamed, say so in 'aliases'")));
    }
    const uint32_t place = place_of(output.name);
    numbering.outputs.push_back(place < names.size() ? place : place + numbering.added++);
  }
  return numbering;
}

}  // namespace

ReadOptions options_before(const Plan& plan, ReadOptions options) {
  for (const std::vector<std::string>& key : std::exchange(options.header_names, {})) {
    const auto is_it = [&](const auto& output) { return is_called(output.name, key.front()); };
    const auto output = std::ranges::find_if(plan.outputs, is_it);
    if (output == plan.outputs.end()) {
      options.header_names.push_back(key);
      continue;
    }
    for (const size_t input : output->inputs)
      options.header_names.push_back(plan.inputs[input].spellings);
  }
  return options;
}

Result<std::unique_ptr<RecordFile>> with_derived(std::unique_ptr<RecordFile> file,
                                                 const ReadOptions& options) {
  const Plan& plan = *TRY(options.deriver->plan());
  Numbering numbering = TRY(number_columns(*file, plan));
  return std::make_unique<DerivedFile>(std::move(file), options, plan, std::move(numbering));
}

}  // namespace varve::formats
