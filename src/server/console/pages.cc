#include "server/console/pages.h"

namespace varve::server::console {

std::optional<Page> find_page(std::string_view path) {
  static constexpr Page kPages[] = {
#include "pages.inc"
  };
  for (const Page& page : kPages) {
    if (page.path == (path == "/" ? "/index.html" : path)) return page;
  }
  return {};
}

}  // namespace varve::server::console
