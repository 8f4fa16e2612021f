#include "query/edits.h"

#include <algorithm>

namespace varve::query {

void Edits::replace(size_t first, size_t last, std::string text) {
  edits_.push_back({tokens_->offset(first), tokens_->text(first, last).size(), std::move(text)});
}

void Edits::append(size_t i, std::string text) {
  edits_.push_back({tokens_->offset(i) + (*tokens_)[i].text.size(), 0, std::move(text)});
}

void Edits::prepend(size_t i, std::string text) { replace(i, i, std::move(text)); }

std::string Edits::applied() && {
  std::ranges::stable_sort(edits_, {},
                           [](const Edit& edit) { return std::pair(edit.offset, edit.size); });
  std::string result;
  size_t copied = 0;
  for (const auto& [offset, size, text] : edits_) {
    if (offset > copied) result += tokens_->sql().substr(copied, offset - copied);
    result += text;
    copied = std::max(copied, offset + size);
  }
  return result.append(tokens_->sql().substr(copied));
}

}  // namespace varve::query
