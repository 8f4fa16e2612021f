#include "query/edits.h"

#include <algorithm>

namespace varve::query {

void Edits::replace(size_t first, size_t last, duck::TokenTree with) {
  edits_.push_back({first, last, std::move(with)});
}

duck::TokenTree Edits::applied() && {
  if (edits_.empty()) return *tokens_;
  std::ranges::stable_sort(edits_, {},
                           [](const Edit& edit) { return std::pair(edit.first, edit.last); });
  duck::TokenTree result;
  size_t copied = 0;
  for (const auto& [first, last, with] : edits_) {
    result.append(*tokens_, copied, first);
    result.append(with, 0, with.size(), first < last ? tokens_->place(first) : duck::Place());
    copied = std::max(copied, last);
  }
  result.append(*tokens_, copied);
  return result;
}

}  // namespace varve::query
