#include "load/derivations.h"

#include <algorithm>
#include <mutex>

#include "base/text.h"
#include "duck/expressions.h"

namespace varve::load {
namespace {

class SqlDeriver final : public formats::Deriver {
 public:
  SqlDeriver(config::Table table, table::SchemaVersion schema)
      : table_(std::move(table)), schema_(std::move(schema)) {}

  Result<const Plan*> plan() override {
    std::call_once(compiled_, [this] { status_ = compile(); });
    if (!status_) return fail(Error(status_.error()).at(table_.file, table_.line));
    return &plan_;
  }

  Result<std::vector<std::string>> derive(std::span<const std::string_view> rows) override {
    return expressions_->texts(rows);
  }

 private:
  [[nodiscard]] Name name_of(const std::string& column) const {
    Name name{column, table_.spellings(table_.resolve_alias(column))};
    if (const table::TableColumn* stored = schema_.find(column)) {
      for (const std::string& former : stored->former_names) {
        const bool is_taken = schema_.find(former) != nullptr || table_.mentions(former);
        if (!is_taken) name.spellings.push_back(former);
      }
    }
    std::ranges::transform(name.spellings, name.spellings.begin(), fold_case);
    return name;
  }

  Status compile() {
    std::vector<std::string> expressions;
    std::vector<Column> fields;
    for (const auto& [column, sql] : table_.semantics.derived) {
      Output& output = plan_.outputs.emplace_back(name_of(column), sql);
      expressions.push_back(sql);
      for (const std::string& field : TRY(duck::Expressions::columns_in(sql))) {
        const auto lower = [](const Column& known) { return ascii_lower(known.name); };
        const size_t place = std::ranges::find(fields, ascii_lower(field), lower) - fields.begin();
        output.inputs.push_back(place);
        if (place < fields.size()) continue;
        fields.push_back({static_cast<ColumnId>(place), field, Type()});
        plan_.inputs.push_back(name_of(field));
      }
    }
    expressions_ =
        TRY(duck::Expressions::compile(expressions, fields, duck::Expressions::AnyValue));
    return {};
  }

  config::Table table_;
  table::SchemaVersion schema_;
  std::once_flag compiled_;
  Status status_;
  Plan plan_;
  std::unique_ptr<duck::Expressions> expressions_;
};

}  // namespace

std::shared_ptr<formats::Deriver> make_deriver(const config::Table& table,
                                               const table::SchemaVersion* schema) {
  if (table.semantics.derived.empty()) return nullptr;
  return std::make_shared<SqlDeriver>(table, schema != nullptr ? *schema : table::SchemaVersion());
}

}  // namespace varve::load
