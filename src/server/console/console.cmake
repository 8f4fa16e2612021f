# The files of pages/ are held in the program, as strings.
block()
  set(type.css text/css)
  set(type.html text/html)
  set(type.js text/javascript)
  set(type.svg image/svg+xml)
  file(GLOB pages CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/pages/*.css
       ${CMAKE_CURRENT_LIST_DIR}/pages/*.html ${CMAKE_CURRENT_LIST_DIR}/pages/*.js
       ${CMAKE_CURRENT_LIST_DIR}/pages/*.svg)
  foreach(page IN LISTS pages)
    cmake_path(GET page FILENAME name)
    cmake_path(GET page EXTENSION LAST_ONLY suffix)
    file(READ ${page} text)
    string(APPEND entries "{\"/${name}\", \"${type${suffix}}\", R\"page(${text})page\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT pages.inc CONTENT "@entries@" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
endblock()
set_source_files_properties(console/pages.cc PROPERTIES INCLUDE_DIRECTORIES
                                                        ${CMAKE_CURRENT_BINARY_DIR})

# cpp-httplib is slow to optimise, and a request's time goes to its query.
set_source_files_properties(console/http.cc PROPERTIES COMPILE_OPTIONS -O0
                                                       SKIP_PRECOMPILE_HEADERS ON)
