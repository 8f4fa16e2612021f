#include "base/library.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>

namespace varve {

void* open_library(const std::string& path) {
  // Without RTLD_DEEPBIND, each of the library's symbols is first sought in a hundred others, which
  // takes two thirds longer. But with it the library gets the C library's malloc, even where a user
  // has preloaded another, and each would then free the other's blocks.
  const bool is_usual_malloc =
      dlsym(RTLD_DEFAULT, "malloc") == dlsym(dlopen(LIBC_SO, RTLD_LAZY), "malloc");
  return dlopen(path.c_str(), RTLD_NOW | (is_usual_malloc ? RTLD_DEEPBIND : 0));
}

}  // namespace varve
