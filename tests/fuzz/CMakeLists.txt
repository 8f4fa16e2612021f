# Each NAME_fuzz.cc is a libFuzzer target. Sanitised code is slow to compile, so a target names the
# least that it needs, under src/, in a line such as
#
#   // fuzz-sources: base/text.cc lake/name.cc formats/json/*.cc
#
# and any libraries beyond those of base/ in a line such as "// fuzz-libraries: hwy::hwy". A source is
# compiled once for all targets. Keep the lines short, or clang-format will join them.
find_package(Iconv REQUIRED)

function(read_list file label result)
  file(STRINGS ${file} lines REGEX "^// ${label}:")
  list(TRANSFORM lines REPLACE "^// ${label}:" "")
  string(REGEX MATCHALL "[^ ;]+" items "${lines}")
  set(${result} ${items} PARENT_SCOPE)
endfunction()

include_directories(${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests/unit)
add_compile_definitions(VARVE_VERSION="${PROJECT_VERSION}")
add_library(fuzzed STATIC EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/src/base/unicode.cc)
target_link_libraries(fuzzed PUBLIC fmt::fmt ICU::uc simdjson::simdjson Threads::Threads)
add_custom_target(fuzzers)

file(GLOB targets CONFIGURE_DEPENDS *_fuzz.cc)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${targets})
foreach(file ${targets})
  read_list(${file} fuzz-sources patterns)
  read_list(${file} fuzz-libraries libraries)
  list(TRANSFORM patterns PREPEND ${PROJECT_SOURCE_DIR}/src/)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  target_sources(fuzzed PRIVATE ${sources})
  target_link_libraries(fuzzed PUBLIC ${libraries})

  cmake_path(GET file STEM name)
  add_executable(${name} ${file})
  target_link_libraries(${name} PRIVATE fuzzed)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers ${name})
endforeach()
