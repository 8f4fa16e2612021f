cmake_minimum_required(VERSION 3.28)
project(varve VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The programs need this too. Without it they would have their own copies of variables such as
# stdout, which the libraries that they load (base/library.h) would not see.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

option(VARVE_TESTS "Build the unit tests and the benchmark programs" ON)
option(VARVE_FUZZ "Build the fuzz targets, with everything under ASan and UBSan" OFF)

# Designated initialisers leave members at their defaults on purpose.
add_compile_options(-Wall -Wextra -Werror -Wno-missing-designated-field-initializers
                    -Wno-missing-field-initializers)
add_compile_options("SHELL:-Xclang -fno-pch-timestamp")  # Or ccache could keep nothing.
add_link_options(LINKER:--as-needed)
if(VARVE_FUZZ)
  add_compile_options(-O1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

include(cmake/libraries.cmake)
include(cmake/rooms.cmake)

# Bottom up: a room may use only the ones before it.
foreach(room base store formats config lake delta duck pg worker tasks table load replica maintain
             explain alert onboard pull query publish ingest api server cli)
  add_subdirectory(src/${room})
endforeach()

if(VARVE_FUZZ)
  add_subdirectory(tests/fuzz)
  return()
endif()

add_subdirectory(src/late_arrow)
add_subdirectory(src/launcher)
if(VARVE_TESTS)
  add_subdirectory(tests/unit)
  add_subdirectory(bench)
endif()
