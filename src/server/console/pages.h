// The files of pages/, which are built into the program.
#pragma once

#include <optional>
#include <string_view>

namespace varve::server::console {

struct Page {
  std::string_view path;  // It is a path such as /app.js.
  std::string_view type;
  std::string_view text;
};

std::optional<Page> find_page(std::string_view path);

}  // namespace varve::server::console
