// The base of a RecordFile that changes some of what another gives.
#pragma once

#include <memory>

#include "formats/records.h"

namespace varve::formats {

class RecordFileWrapper : public RecordFile {
 public:
  explicit RecordFileWrapper(std::unique_ptr<RecordFile> inner) : inner_(std::move(inner)) {}

  std::unique_ptr<Splitter> splitter() override { return inner_->splitter(); }
  std::unique_ptr<GridSplitter> grid_splitter() override { return inner_->grid_splitter(); }
  [[nodiscard]] bool has_header() const override { return inner_->has_header(); }
  [[nodiscard]] size_t column_count() const override { return inner_->column_count(); }
  [[nodiscard]] std::string column_name(uint32_t column) const override {
    return inner_->column_name(column);
  }
  [[nodiscard]] std::string_view as_written(std::string_view record) const override {
    return inner_->as_written(record);
  }
  [[nodiscard]] std::string signature() const override { return inner_->signature(); }
  [[nodiscard]] Evidence evidence() const override { return inner_->evidence(); }
  [[nodiscard]] std::string checksum() const override { return inner_->checksum(); }

 protected:
  std::unique_ptr<RecordFile> inner_;
};

}  // namespace varve::formats
